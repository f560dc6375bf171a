/* SPDX-License-Identifier: MIT */

/* The device that drm-shim presents: its identity, settings and ioctls. */

#include <errno.h>

#include "drm-shim/drm_shim.h"
#include "util/os_time.h"
#include "util/u_debug.h"
#include "vgpu/profile.h"
#include "vgpu/validate.h"

/* A few seconds of one SIMD group, and far more than real shaders run */
#define DEFAULT_STEP_LIMIT (1 << 28)

#define DEFAULT_PARAMETER_BYTES (128 << 20)

#define CORES 8

/* drm-shim gives its callbacks no context: a process has one device. */
static struct agxc_vgpu device;

bool drm_shim_driver_prefers_first_render_node = true;

/* drm-shim's own sync objects are stubs, which this table lets us replace. */
extern ioctl_fn_t core_ioctls[];

uint32_t
agxc_vgpu_add(struct agxc_vgpu_handles *handles, void *object)
{
   if (!handles->objects)
      handles->objects = _mesa_hash_table_u64_create(NULL);

   _mesa_hash_table_u64_insert(handles->objects, ++handles->last, object);
   return handles->last;
}

void *
agxc_vgpu_find(struct agxc_vgpu_handles *handles, uint32_t handle)
{
   return handles->objects
             ? _mesa_hash_table_u64_search(handles->objects, handle)
             : NULL;
}

void *
agxc_vgpu_remove(struct agxc_vgpu_handles *handles, uint32_t handle)
{
   void *object = agxc_vgpu_find(handles, handle);
   if (object)
      _mesa_hash_table_u64_remove(handles->objects, handle);

   return object;
}

/* An M1 */
static int
get_params(struct agxc_vgpu *gpu, void *arg)
{
   const struct drm_asahi_get_params *request = arg;
   const struct drm_asahi_params_global params = {
      .features =
         gpu->settings.simulator.soft_fault ? DRM_ASAHI_FEATURE_SOFT_FAULTS : 0,
      .gpu_generation = 13,
      .gpu_variant = 'G',
      .chip_id = 0x8103,
      .num_dies = 1,
      .num_clusters_total = 1,
      .num_cores_per_cluster = CORES,
      .max_frequency_khz = AGXC_VGPU_CLOCK_KHZ,
      .core_masks = {BITFIELD_MASK(CORES)},
      .vm_start = AGXC_VGPU_VM_START,
      .vm_end = AGXC_VGPU_VM_END,
      .vm_kernel_min_size = AGXC_VGPU_KERNEL_BYTES,
      .max_commands_per_submission = AGXC_VGPU_MAX_COMMANDS,
      .max_attachments = AGXC_VGPU_MAX_ATTACHMENTS,
      .command_timestamp_frequency_hz = ONE_SECOND_IN_NS,
   };

   memcpy(agxc_vgpu_pointer(request->pointer), &params,
          MIN2(request->size, sizeof(params)));
   return 0;
}

static int
get_time(struct agxc_vgpu *gpu, void *arg)
{
   ((struct drm_asahi_get_time *)arg)->gpu_timestamp = os_time_get_nano();
   return 0;
}

static int
share_buffer(struct agxc_vgpu *gpu, void *arg)
{
   agxc_vgpu_skip(gpu, AGXC_VGPU_SHARING, "a buffer");
   return EOPNOTSUPP;
}

static const struct {
   unsigned long request;
   agxc_vgpu_ioctl *run;
   bool is_sync;
} ioctls[] = {
   {DRM_IOCTL_ASAHI_GET_PARAMS, get_params},
   {DRM_IOCTL_ASAHI_GET_TIME, get_time},
   {DRM_IOCTL_ASAHI_VM_CREATE, agxc_vgpu_vm_create},
   {DRM_IOCTL_ASAHI_VM_DESTROY, agxc_vgpu_vm_destroy},
   {DRM_IOCTL_ASAHI_VM_BIND, agxc_vgpu_vm_bind},
   {DRM_IOCTL_ASAHI_GEM_CREATE, agxc_vgpu_gem_create},
   {DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, agxc_vgpu_gem_mmap_offset},
   {DRM_IOCTL_ASAHI_GEM_BIND_OBJECT, agxc_vgpu_gem_bind_object},
   {DRM_IOCTL_ASAHI_QUEUE_CREATE, agxc_vgpu_queue_create},
   {DRM_IOCTL_ASAHI_QUEUE_DESTROY, agxc_vgpu_queue_destroy},
   {DRM_IOCTL_ASAHI_SUBMIT, agxc_vgpu_submit},
   {DRM_IOCTL_GEM_CLOSE, agxc_vgpu_gem_close},
   {DRM_IOCTL_PRIME_HANDLE_TO_FD, share_buffer},
   {DRM_IOCTL_PRIME_FD_TO_HANDLE, share_buffer},
   {DRM_IOCTL_SYNCOBJ_CREATE, agxc_vgpu_sync_create, true},
   {DRM_IOCTL_SYNCOBJ_DESTROY, agxc_vgpu_sync_destroy, true},
   {DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, agxc_vgpu_sync_export, true},
   {DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, agxc_vgpu_sync_import, true},
   {DRM_IOCTL_SYNCOBJ_WAIT, agxc_vgpu_sync_wait, true},
   {DRM_IOCTL_SYNCOBJ_RESET, agxc_vgpu_sync_reset, true},
   {DRM_IOCTL_SYNCOBJ_SIGNAL, agxc_vgpu_sync_signal, true},
   {DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, agxc_vgpu_sync_timeline_wait, true},
   {DRM_IOCTL_SYNCOBJ_QUERY, agxc_vgpu_sync_query, true},
   {DRM_IOCTL_SYNCOBJ_TRANSFER, agxc_vgpu_sync_transfer, true},
   {DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL, agxc_vgpu_sync_timeline_signal, true},
};

static bool
is_asahi_ioctl(unsigned long request)
{
   return _IOC_NR(request) >= DRM_COMMAND_BASE &&
          _IOC_NR(request) < DRM_COMMAND_END;
}

/* Runs an Asahi ioctl on a checked copy of its argument, of `size` bytes. */
static int
run_checked(unsigned index, void *arg, size_t size)
{
   unsigned long request = ioctls[index].request;
   struct agxc_error error;
   uint64_t copy[8];

   assert(_IOC_SIZE(request) <= sizeof(copy));
   if (!agxc_vgpu_copy_in(copy, _IOC_SIZE(request), arg, size,
                          "an ioctl's argument", &error) ||
       !agxc_vgpu_check_argument(request, copy, &error))
      return agxc_vgpu_refuse(&device, "%s", error.message);

   int failure = ioctls[index].run(&device, copy);
   if (_IOC_DIR(request) & _IOC_READ)
      memcpy(arg, copy, MIN2(size, _IOC_SIZE(request)));

   return failure;
}

/* A request's size differs between versions of libdrm; its number does not. */
static int
dispatch(int fd, unsigned long request, void *arg)
{
   unsigned i = 0;
   while (_IOC_NR(ioctls[i].request) != _IOC_NR(request))
      i++;

   pthread_mutex_t *lock = ioctls[i].is_sync ? &device.sync_lock : &device.lock;
   pthread_mutex_lock(lock);
   int failure = is_asahi_ioctl(request)
                    ? run_checked(i, arg, _IOC_SIZE(request))
                    : ioctls[i].run(&device, arg);
   pthread_mutex_unlock(lock);

   if (!failure)
      return 0;

   errno = failure;
   return -1;
}

static void
read_settings(struct agxc_vgpu_settings *settings)
{
   settings->simulator = (struct agxc_sim_launch){
      .soft_fault = debug_get_bool_option("AGXC_VGPU_SOFT_FAULT", false),
      .ignore_hazards = !debug_get_bool_option("AGXC_VGPU_HAZARDS", true),
      .host_threads = debug_get_num_option("AGXC_VGPU_THREADS", 0),
      .step_limit =
         debug_get_num_option("AGXC_VGPU_STEP_LIMIT", DEFAULT_STEP_LIMIT),
      .approximation_seed = debug_get_num_option("AGXC_VGPU_APPROXIMATE", 0),
      .schedule_seed = debug_get_num_option("AGXC_VGPU_INTERLEAVE", 0),
      .weak_memory = debug_get_bool_option("AGXC_VGPU_WEAK_MEMORY", false),
      .find_races = debug_get_bool_option("AGXC_VGPU_RACES", false),
      .explicit_atomics =
         debug_get_bool_option("AGXC_VGPU_EXPLICIT_ATOMICS", false),
   };
   settings->parameter_bytes = debug_get_num_option(
      "AGXC_VGPU_PARAMETER_BUFFER", DEFAULT_PARAMETER_BYTES);
   settings->reports = getenv("AGXC_VGPU_REPORTS");
}

static void
summarise(void)
{
   agxc_vgpu_summarise(&device);
   agxc_vgpu_finish_profile(&device);
}

/* This runs in every process under LD_PRELOAD, so it does little. */
void
drm_shim_driver_init(void)
{
   static ioctl_fn_t driver_ioctls[DRM_COMMAND_END - DRM_COMMAND_BASE];

   /* drm-shim starts again if it is called after its own exit handler. */
   if (!shim_device.driver_ioctls) {
      read_settings(&device.settings);
      agxc_vgpu_init_profile(&device);
      pthread_mutex_init(&device.lock, NULL);
      agxc_vgpu_init_syncs(&device);
      atexit(summarise);
   }

   for (unsigned i = 0; i < ARRAY_SIZE(ioctls); i++) {
      unsigned number = _IOC_NR(ioctls[i].request);

      if (is_asahi_ioctl(ioctls[i].request))
         driver_ioctls[number - DRM_COMMAND_BASE] = dispatch;
      else
         core_ioctls[number] = dispatch;
   }

   shim_device.bus_type = DRM_BUS_PLATFORM;
   shim_device.driver_name = "asahi";
   shim_device.driver_ioctls = driver_ioctls;
   shim_device.driver_ioctl_count = ARRAY_SIZE(driver_ioctls);

   /* libdrm reads a platform device's identity from here. */
   drm_shim_override_file("OF_FULLNAME=/agxc/virtual-gpu\n"
                          "OF_COMPATIBLE_N=1\n"
                          "OF_COMPATIBLE_0=apple,agx-t8103\n",
                          "/sys/dev/char/%d:%d/device/uevent", DRM_MAJOR,
                          render_node_minor);
}
