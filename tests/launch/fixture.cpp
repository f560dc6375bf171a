/* SPDX-License-Identifier: MIT */

#include "fixture.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <cstdarg>
#include <cstring>
#include <fstream>

#include "agxc/asm.h"
#include "agxc/compile.h"

static Launch *current;

extern "C" __attribute__((visibility("default"))) int
ioctl(int fd, unsigned long request, ...) noexcept
{
   va_list arguments;
   va_start(arguments, request);
   void *argument = va_arg(arguments, void *);
   va_end(arguments);

   errno = current ? current->serve(fd, request, argument) : ENOTTY;
   return errno ? -1 : 0;
}

int
Launch::forward(unsigned long request, void *argument) const
{
   auto next = reinterpret_cast<int (*)(int, unsigned long, ...)>(
      dlsym(RTLD_NEXT, "ioctl"));
   return next(fd, request, argument) ? errno : 0;
}

int
Launch::serve(int node, unsigned long request, void *argument)
{
   fd = node;

   if (request == DRM_IOCTL_ASAHI_SUBMIT) {
      uint64_t commands = static_cast<drm_asahi_submit *>(argument)->cmdbuf;
      memcpy(&submitted,
             reinterpret_cast<char *>(commands) + sizeof(drm_asahi_cmd_header),
             sizeof(submitted));
   }

   int failure = intercept ? intercept(request, argument) : -1;
   if (failure < 0 && !(failure = forward(request, argument)))
      observe(request, argument);

   return failure;
}

void
Launch::observe(unsigned long request, void *argument)
{
   if (request == DRM_IOCTL_ASAHI_GET_PARAMS && change_params) {
      change_params(*reinterpret_cast<drm_asahi_params_global *>(
         static_cast<drm_asahi_get_params *>(argument)->pointer));
   } else if (request == DRM_IOCTL_ASAHI_VM_BIND) {
      const auto &op = *reinterpret_cast<drm_asahi_gem_bind_op *>(
         static_cast<drm_asahi_vm_bind *>(argument)->userptr);

      if (op.flags & DRM_ASAHI_BIND_UNBIND)
         bindings.erase(op.addr);
      else
         bindings[op.addr] = op;
   } else if (request == DRM_IOCTL_ASAHI_GEM_BIND_OBJECT) {
      objects +=
         static_cast<drm_asahi_gem_bind_object *>(argument)->op ? -1 : 1;
   } else if (request == DRM_IOCTL_ASAHI_QUEUE_CREATE) {
      code_base =
         static_cast<drm_asahi_queue_create *>(argument)->usc_exec_base;
   }

   objects += request == DRM_IOCTL_ASAHI_VM_CREATE ||
              request == DRM_IOCTL_ASAHI_QUEUE_CREATE ||
              request == DRM_IOCTL_ASAHI_GEM_CREATE ||
              request == DRM_IOCTL_SYNCOBJ_CREATE;
   objects -= request == DRM_IOCTL_ASAHI_VM_DESTROY ||
              request == DRM_IOCTL_ASAHI_QUEUE_DESTROY ||
              request == DRM_IOCTL_GEM_CLOSE ||
              request == DRM_IOCTL_SYNCOBJ_DESTROY;
}

void
Launch::SetUp()
{
   current = this;
   device = agxc_open_device(nullptr, &error);
   ASSERT_TRUE(device) << error.message;

   /* Some of the tests fault on purpose. */
   ASSERT_TRUE(agxc_describe_device(device)->is_virtual);
}

void
Launch::TearDown()
{
   intercept = nullptr;
   for (const auto &cleanup : cleanups)
      cleanup();

   agxc_close_device(device);
   EXPECT_EQ(objects, 0);
   EXPECT_EQ(bindings.size(), 0u);
   current = nullptr;
}

void
Launch::become(const std::function<void(drm_asahi_params_global &)> &change)
{
   agxc_close_device(device);
   change_params = change;
   device = agxc_open_device(nullptr, &error);
}

agxc_kernel
Launch::assemble(const std::string &main, agxc_kernel kernel,
                 const std::string &preamble)
{
   const std::string end = "\nstop\ntrap\n.align 1024\n";
   std::string text = main + end + preamble + end;
   uint8_t *binary = nullptr;
   size_t size = 0;

   EXPECT_TRUE(
      agxc_assemble("test", text.data(), text.size(), &binary, &size, &error))
      << error.message;
   cleanups.push_back([=] { free(binary); });

   kernel.binary = binary;
   kernel.binary_size = size;
   kernel.registers = kernel.registers ? kernel.registers : 32;
   kernel.has_preamble = !preamble.empty();
   kernel.preamble_offset = 1024;
   kernel.preamble_registers = 256;
   return kernel;
}

const agxc_kernel *
Launch::compile(const std::string &name)
{
   std::ifstream file(SHADERS "/" + name + ".spv", std::ios::binary);
   std::string bytes(std::istreambuf_iterator<char>(file), {});
   agxc_compile_options options = {};

   options.trusted = true;
   agxc_kernel *kernel =
      agxc_compile(bytes.data(), bytes.size(), &options, &error);
   if (!kernel)
      throw std::runtime_error(error.message);

   cleanups.push_back([=] { agxc_free_kernel(kernel); });
   return kernel;
}

const agxc_device_kernel *
Launch::upload(const agxc_kernel &kernel)
{
   const agxc_device_kernel *uploaded =
      agxc_upload_kernel(device, &kernel, &error);
   if (!uploaded)
      throw std::runtime_error(error.message);

   return uploaded;
}

const agxc_buffer *
Launch::buffer(const Words &contents)
{
   const agxc_buffer *made =
      agxc_create_buffer(device, contents.size() * sizeof(uint32_t), &error);
   if (!made)
      throw std::runtime_error(error.message);

   memcpy(made->data, contents.data(), made->size);
   return made;
}

agxc_dispatch
Launch::dispatch_on(const agxc_buffer *buffer)
{
   agxc_dispatch dispatch = {{32}, {32}, {}, sizeof(buffer->address)};
   memcpy(dispatch.arguments, &buffer->address, sizeof(buffer->address));
   return dispatch;
}

std::string
Launch::run(const std::vector<agxc_command> &commands)
{
   agxc_job *job =
      agxc_submit(device, commands.data(), commands.size(), &error);
   bool done =
      job && agxc_wait(job, AGXC_WAIT_FOREVER, &error) == AGXC_JOB_DONE;

   agxc_free_job(job);
   return done ? "" : error.message;
}

uint8_t *
Launch::host(uint64_t address)
{
   const drm_asahi_gem_bind_op op = (--bindings.upper_bound(address))->second;
   drm_asahi_gem_mmap_offset request = {op.handle};

   if (address - op.addr >= op.range ||
       forward(DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, &request))
      throw std::runtime_error("nothing is bound there");

   void *data = mmap(nullptr, op.range, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                     request.offset);
   cleanups.push_back([=] { munmap(data, op.range); });
   return static_cast<uint8_t *>(data) + (address - op.addr);
}

Words
Launch::read(const agxc_buffer *buffer)
{
   const auto *words = static_cast<const uint32_t *>(buffer->data);
   return {words, words + buffer->size / sizeof(uint32_t)};
}
