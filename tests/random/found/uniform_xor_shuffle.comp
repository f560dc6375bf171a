#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require

/* The sum was once a count times each lane's own result of the shuffle, even in
 * lanes that had read an inactive one.
 */

layout(local_size_x = 20) in;
layout(binding = 0) buffer Data { uint words[]; };

void main()
{
   uint lane = gl_SubgroupInvocationID;
   uint other = subgroupShuffleXor(gl_WorkGroupID.x * 77 + 5, 16);

   words[lane] = subgroupAdd((lane ^ 16) < 20 ? other : 0);
}
