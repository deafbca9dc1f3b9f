// Streams, graphs and launches.
#include <memory>

#include "standin.h"

struct CUgraph_st {
  std::vector<Work> work;
};

struct CUgraphExec_st : CUgraph_st {};

struct CUstream_st {
  std::vector<Work> queue;
  CUgraph capture = nullptr;
};

thread_local int capturing;

CUresult enqueue(CUstream stream, Work work) {
  if (!stream) return fault("work on the default stream");
  (stream->capture ? stream->capture->work : stream->queue).push_back(work);
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  DRIVER_CALL;
  *stream = new CUstream_st, count("live streams", 1);
  return flags == CU_STREAM_NON_BLOCKING ? CUDA_SUCCESS : fault("a stream that waits for the default one");
}

CUresult cuStreamDestroy(CUstream stream) {
  DRIVER_CALL;
  if (!stream->queue.empty()) fault("a stream was destroyed with work in it");
  delete stream, count("live streams", -1);
  return CUDA_SUCCESS;
}

// The number "waits before failing" breaks the GPU when it has been counted down to 1.
CUresult cuStreamSynchronize(CUstream stream) {
  DRIVER_CALL;
  if (stream->capture) return fault("waiting within a capture", CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  const auto queue = std::move(stream->queue);
  stream->queue.clear();
  if (count("waits before failing") == 1) return CUDA_ERROR_ILLEGAL_ADDRESS;
  if (count("waits before failing") > 1) count("waits before failing", -1);
  for (const Work &work : queue) work();
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  DRIVER_CALL;
  if (stream->capture || mode != CU_STREAM_CAPTURE_MODE_THREAD_LOCAL) return fault("a capture within one, or in another mode");
  stream->capture = new CUgraph_st, capturing++, count("live graphs", 1);
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
  DRIVER_CALL;
  if (!stream->capture || !capturing) return fault("a capture ended on another thread", CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
  *graph = stream->capture, stream->capture = nullptr, capturing--;
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *exec, CUgraph graph, unsigned long long) {
  DRIVER_CALL;
  *exec = new CUgraphExec_st{*graph}, count("live graphs", 1);
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  DRIVER_CALL;
  delete graph, count("live graphs", -1);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec exec) {
  DRIVER_CALL;
  delete exec, count("live graphs", -1);
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) {
  DRIVER_CALL;
  count("graph launches", 1);
  for (const Work &work : exec->work) enqueue(stream, work);
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads, unsigned block_y,
                        unsigned block_z, unsigned shared, CUstream stream, void **params, void **extra) {
  DRIVER_CALL;
  if (!f || !blocks || blocks >> 31 || !threads || threads > 1024 || grid_y * grid_z * block_y * block_z != 1 || shared)
    return fault("a launch of no kernel, or in a shape that is not allowed");
  if (params || extra[0] != CU_LAUNCH_PARAM_BUFFER_POINTER || extra[2] != CU_LAUNCH_PARAM_BUFFER_SIZE || extra[4] != CU_LAUNCH_PARAM_END)
    return fault("a launch's arguments are not one buffer");
  const Work work = f->bind(blocks, threads, static_cast<char *>(extra[1]), *static_cast<size_t *>(extra[3]));
  count("kernel launches", 1);
  return work ? enqueue(stream, work) : fault("a launch's arguments are not of the kernel's size");
}
