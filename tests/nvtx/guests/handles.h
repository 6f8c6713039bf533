/* Stands in for the CUDA and OpenCL headers, so that the tests need neither. */
#ifndef LAPSE_TESTS_HANDLES_H
#define LAPSE_TESTS_HANDLES_H

typedef void *CUarray, *cudaArray_t;
typedef int CUdevice;
typedef void *CUcontext, *CUstream, *CUevent, *cudaStream_t, *cudaEvent_t;
typedef void *cl_device_id, *cl_context, *cl_command_queue, *cl_mem, *cl_sampler, *cl_program, *cl_event;

#endif
