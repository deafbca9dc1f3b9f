// Devices, contexts, modules, and what tests may ask of the stand-in.
#include <cstring>
#include <map>

#include "standin.h"

std::recursive_mutex everything;

static std::map<std::string, long long> numbers = {{"version", 13000}, {"devices", 2}, {"memory", 4ll << 30}, {"capability", 80}};
static std::string faults, reported;
static thread_local std::vector<CUcontext> contexts;

long long count(const std::string &name, long long by) { return numbers[name] += by; }

CUresult fault(const std::string &what, CUresult code) {
  if (faults.size() < 4000) faults += what + "\n";
  return code;
}

bool has_context(const char *call) {
  if (contexts.empty()) fault(std::string(call) + " on a thread without the context");
  return !contexts.empty();
}

extern "C" long long standin_swap(const char *name, long long value) {
  std::lock_guard lock(everything);
  std::swap(numbers[name], value);
  return value;
}

extern "C" long long standin_get(const char *name) {
  std::lock_guard lock(everything);
  return numbers[name];
}

// standin_faults returns those since the last call.
extern "C" const char *standin_faults() {
  std::lock_guard lock(everything);
  reported = std::move(faults), faults.clear();
  return reported.c_str();
}

CUresult cuInit(unsigned flags) {
  return flags ? fault("cuInit's flags must be 0") : standin_get("devices") ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version) { return *version = standin_get("version"), CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult, const char **text) { return *text = "the stand-in refused", CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int *devices) { return *devices = standin_get("devices"), CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice) { return *bytes = standin_get("memory"), CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *name, int size, CUdevice) { return strncpy(name, "Stand-in", size), CUDA_SUCCESS; }

// A device's handle is not its index, which nothing promises.
constexpr int first_handle = 100;

CUresult cuDeviceGet(CUdevice *device, int index) {
  *device = first_handle + index;
  return index >= 0 && index < standin_get("devices") ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice) {
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) return *value = standin_get("capability") / 10, CUDA_SUCCESS;
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) return *value = standin_get("capability") % 10, CUDA_SUCCESS;
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  *context = CUcontext(intptr_t(device));
  return device >= first_handle ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }

CUresult cuCtxPushCurrent(CUcontext context) {
  std::lock_guard lock(everything);
  if (!context) return fault("a null context was pushed");
  contexts.push_back(context), count("live contexts", 1);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  DRIVER_CALL;
  *context = contexts.back(), contexts.pop_back(), count("live contexts", -1);
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  DRIVER_CALL;
  *module = CUmodule(1);
  const char *text = static_cast<const char *>(image);
  return !memcmp(text, "\177ELF", 4) || strstr(text, ".target") ? CUDA_SUCCESS : fault("neither a cubin nor PTX", CUDA_ERROR_INVALID_IMAGE);
}

CUresult cuModuleGetFunction(CUfunction *f, CUmodule, const char *name) {
  DRIVER_CALL;
  return (*f = find_kernel(name)) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
