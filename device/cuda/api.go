package cuda

import (
	"cmp"
	"fmt"
	"runtime"
	"structs"

	"github.com/gpuq-go/gpuq/internal/sys/dynlib"
)

// cu holds the driver's entry points. load fills it once, before any device exists.
var cu struct {
	init, driverGetVersion, getErrorName, getErrorString,
	deviceGetCount, deviceGet, deviceGetName, deviceGetAttribute, deviceTotalMem, deviceGetPCIBusID,
	deviceCanAccessPeer, primaryCtxRetain,
	threadExchangeStreamCaptureMode,
	ctxPushCurrent, ctxPopCurrent, ctxSetCurrent, ctxGetLimit, ctxSetLimit, ctxGetStreamPriorityRange, ctxEnablePeerAccess,
	memAlloc, memAllocManaged, memFree, memHostAlloc, memFreeHost, memHostRegister, memHostUnregister,
	memHostGetDevicePointer, memGetInfo, pointerGetAttribute,
	ipcGetMemHandle, ipcOpenMemHandle, ipcCloseMemHandle,
	memcpyAsync, memcpyHtoDAsync, memcpyDtoHAsync, memcpyDtoDAsync, memcpy3DAsync,
	memsetD8Async, memsetD16Async, memsetD32Async, memPrefetchAsync, memAdvise,
	profilerStart, profilerStop,
	moduleLoadDataEx, moduleUnload, moduleGetFunction, moduleGetGlobal,
	funcGetAttribute, funcSetAttribute, occupancyMaxActiveBlocks, launchKernel, launchCooperativeKernel,
	streamCreateWithPriority, streamDestroy, streamQuery, streamSynchronize,
	streamWriteValue64, streamWaitValue64, streamWaitEvent,
	eventCreate, eventDestroy, eventRecord, eventQuery, eventSynchronize, eventElapsedTime,
	graphCreate, graphDestroy, graphAddKernelNode, graphInstantiate, graphExecDestroy,
	streamBeginCapture, streamEndCapture, streamGetCaptureInfo, streamUpdateCaptureDependencies, graphAddEmptyNode,
	graphExecKernelNodeSetParams, graphLaunch dynlib.Func

	graphAddDependencies dynlib.Func // from CUDA 12.3 on

	// These exist from CUDA 12.4 on, and are 0 in an older driver.
	moduleGetFunctionCount, moduleEnumerateFunctions, funcGetName, funcGetParamInfo, funcLoad dynlib.Func
}

func requiredSymbols() map[string]*dynlib.Func {
	return map[string]*dynlib.Func{
		"cuInit": &cu.init, "cuGetErrorName": &cu.getErrorName, "cuGetErrorString": &cu.getErrorString,

		"cuDeviceGetCount": &cu.deviceGetCount, "cuDeviceGet": &cu.deviceGet, "cuDeviceGetName": &cu.deviceGetName,
		"cuDeviceGetAttribute": &cu.deviceGetAttribute, "cuDeviceTotalMem_v2": &cu.deviceTotalMem,
		"cuDeviceGetPCIBusId": &cu.deviceGetPCIBusID, "cuDeviceCanAccessPeer": &cu.deviceCanAccessPeer,
		"cuDevicePrimaryCtxRetain": &cu.primaryCtxRetain,

		"cuThreadExchangeStreamCaptureMode": &cu.threadExchangeStreamCaptureMode,

		"cuCtxPushCurrent_v2": &cu.ctxPushCurrent, "cuCtxPopCurrent_v2": &cu.ctxPopCurrent, "cuCtxSetCurrent": &cu.ctxSetCurrent,
		"cuCtxGetLimit": &cu.ctxGetLimit, "cuCtxSetLimit": &cu.ctxSetLimit,
		"cuCtxGetStreamPriorityRange": &cu.ctxGetStreamPriorityRange, "cuCtxEnablePeerAccess": &cu.ctxEnablePeerAccess,

		"cuMemAlloc_v2": &cu.memAlloc, "cuMemAllocManaged": &cu.memAllocManaged, "cuMemFree_v2": &cu.memFree,
		"cuMemHostAlloc": &cu.memHostAlloc, "cuMemFreeHost": &cu.memFreeHost,
		"cuMemHostRegister_v2": &cu.memHostRegister, "cuMemHostUnregister": &cu.memHostUnregister,
		"cuMemHostGetDevicePointer_v2": &cu.memHostGetDevicePointer, "cuMemGetInfo_v2": &cu.memGetInfo,
		"cuPointerGetAttribute": &cu.pointerGetAttribute,

		"cuIpcGetMemHandle": &cu.ipcGetMemHandle, "cuIpcOpenMemHandle_v2": &cu.ipcOpenMemHandle,
		"cuIpcCloseMemHandle": &cu.ipcCloseMemHandle,

		"cuMemcpyAsync": &cu.memcpyAsync, "cuMemcpyHtoDAsync_v2": &cu.memcpyHtoDAsync,
		"cuMemcpyDtoHAsync_v2": &cu.memcpyDtoHAsync, "cuMemcpyDtoDAsync_v2": &cu.memcpyDtoDAsync,
		"cuMemcpy3DAsync_v2": &cu.memcpy3DAsync, "cuMemsetD8Async": &cu.memsetD8Async,
		"cuMemsetD16Async": &cu.memsetD16Async, "cuMemsetD32Async": &cu.memsetD32Async,
		"cuMemPrefetchAsync": &cu.memPrefetchAsync, "cuMemAdvise": &cu.memAdvise,

		"cuProfilerStart": &cu.profilerStart, "cuProfilerStop": &cu.profilerStop,

		"cuModuleLoadDataEx": &cu.moduleLoadDataEx, "cuModuleUnload": &cu.moduleUnload,
		"cuModuleGetFunction": &cu.moduleGetFunction, "cuModuleGetGlobal_v2": &cu.moduleGetGlobal,
		"cuFuncGetAttribute": &cu.funcGetAttribute, "cuFuncSetAttribute": &cu.funcSetAttribute,
		"cuLaunchKernel": &cu.launchKernel, "cuLaunchCooperativeKernel": &cu.launchCooperativeKernel,

		"cuOccupancyMaxActiveBlocksPerMultiprocessor": &cu.occupancyMaxActiveBlocks,

		"cuStreamCreateWithPriority": &cu.streamCreateWithPriority, "cuStreamDestroy_v2": &cu.streamDestroy,
		"cuStreamQuery": &cu.streamQuery, "cuStreamSynchronize": &cu.streamSynchronize,
		"cuStreamWriteValue64_v2": &cu.streamWriteValue64, "cuStreamWaitValue64_v2": &cu.streamWaitValue64,
		"cuStreamWaitEvent": &cu.streamWaitEvent,

		"cuEventCreate": &cu.eventCreate, "cuEventDestroy_v2": &cu.eventDestroy, "cuEventRecord": &cu.eventRecord,
		"cuEventQuery": &cu.eventQuery, "cuEventSynchronize": &cu.eventSynchronize, "cuEventElapsedTime": &cu.eventElapsedTime,

		"cuGraphCreate": &cu.graphCreate, "cuGraphDestroy": &cu.graphDestroy, "cuGraphLaunch": &cu.graphLaunch,
		"cuGraphAddKernelNode_v2": &cu.graphAddKernelNode, "cuGraphInstantiateWithFlags": &cu.graphInstantiate,
		"cuGraphExecDestroy": &cu.graphExecDestroy, "cuGraphExecKernelNodeSetParams_v2": &cu.graphExecKernelNodeSetParams,

		"cuStreamBeginCapture_v2": &cu.streamBeginCapture, "cuStreamEndCapture": &cu.streamEndCapture,
		"cuStreamGetCaptureInfo_v2": &cu.streamGetCaptureInfo, "cuGraphAddEmptyNode": &cu.graphAddEmptyNode,
		"cuStreamUpdateCaptureDependencies": &cu.streamUpdateCaptureDependencies,
	}
}

// minVersion is CUDA 12.0, as the driver numbers it.
const minVersion = 12000

// load opens the driver's library and returns its CUDA version.
func load() (version int, err error) {
	name := "libcuda.so.1"
	if runtime.GOOS == "windows" {
		name = "nvcuda.dll"
	}
	library, err := dynlib.OpenSystem(name)
	if err != nil {
		return 0, err
	}
	if err := library.Bind(map[string]*dynlib.Func{"cuDriverGetVersion": &cu.driverGetVersion}); err != nil {
		return 0, err
	}
	version = int(orZero(get[int32](cu.driverGetVersion)))
	if version < minVersion {
		return 0, fmt.Errorf("it supports CUDA %s, and %s is needed", versionName(version), versionName(minVersion))
	}
	cu.moduleGetFunctionCount = library.Lookup("cuModuleGetFunctionCount")
	cu.moduleEnumerateFunctions = library.Lookup("cuModuleEnumerateFunctions")
	cu.funcGetName = library.Lookup("cuFuncGetName")
	cu.funcGetParamInfo = library.Lookup("cuFuncGetParamInfo")
	cu.graphAddDependencies = library.Lookup("cuGraphAddDependencies_v2")
	cu.funcLoad = library.Lookup("cuFuncLoad")
	loadGL(library)
	return version, cmp.Or(library.Bind(requiredSymbols()), library.Bind(imageSymbols()))
}

func versionName(version int) string { return fmt.Sprintf("%d.%d", version/1000, version%1000/10) }

// kernelNodeParams is CUDA_KERNEL_NODE_PARAMS_v2.
type kernelNodeParams struct {
	_ structs.HostLayout
	geometry
	kernelParams, extra, kern, ctx uintptr
}

// geometry is the start of kernelNodeParams: all of a launch but its arguments.
type geometry struct {
	function    uintptr
	grid, block [3]uint32
	sharedBytes uint32
}

// edgeData is CUgraphEdgeData.
type edgeData struct {
	_                      structs.HostLayout
	fromPort, toPort, kind uint8
	_                      [5]uint8
}

// memcpy3D is CUDA_MEMCPY3D_v2.
type memcpy3D struct {
	_                    structs.HostLayout
	src, dst             memcpySide
	width, height, depth uint64
}

// memcpySide is the fields that CUDA_MEMCPY3D_v2 has once for its source and once for its destination.
type memcpySide struct {
	x, y, z, lod                  uint64
	memoryType                    uint32
	host, device, array, reserved uint64
	pitch, height                 uint64
}

// Constants of cuda.h. Each comment gives the name there, by which a test checks the value.
const (
	attrMaxThreadsPerBlock      = 1   // CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK
	attrMaxBlockDimX            = 2   // CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X
	attrMaxGridDimX             = 5   // CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X
	attrConstantMemory          = 9   // CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY
	attrWarpSize                = 10  // CU_DEVICE_ATTRIBUTE_WARP_SIZE
	attrClockRate               = 13  // CU_DEVICE_ATTRIBUTE_CLOCK_RATE
	attrMultiprocessors         = 16  // CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
	attrIntegrated              = 18  // CU_DEVICE_ATTRIBUTE_INTEGRATED
	attrTCCDriver               = 35  // CU_DEVICE_ATTRIBUTE_TCC_DRIVER
	attrMemoryClockRate         = 36  // CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE
	attrMemoryBusWidth          = 37  // CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH
	attrL2CacheSize             = 38  // CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE
	attrThreadsPerUnit          = 39  // CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR
	attrUnifiedAddressing       = 41  // CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING
	attrMajor                   = 75  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
	attrMinor                   = 76  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
	attrStreamPriorities        = 78  // CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED
	attrConcurrentManagedAccess = 89  // CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS
	attrCooperativeLaunch       = 95  // CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH
	attrSharedMemoryOptIn       = 97  // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
	attrStreamMemOps64          = 122 // CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS

	funcMaxThreads       = 0  // CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
	funcStaticShared     = 1  // CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
	funcLocalBytes       = 3  // CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES
	funcRegisters        = 4  // CU_FUNC_ATTRIBUTE_NUM_REGS
	funcMaxDynamicShared = 8  // CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
	funcClusterWidth     = 11 // CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH

	pointerRangeStart = 11 // CU_POINTER_ATTRIBUTE_RANGE_START_ADDR
	pointerRangeSize  = 12 // CU_POINTER_ATTRIBUTE_RANGE_SIZE

	hostAllocPortable     = 1  // CU_MEMHOSTALLOC_PORTABLE
	hostAllocDeviceMap    = 2  // CU_MEMHOSTALLOC_DEVICEMAP
	hostRegisterPortable  = 1  // CU_MEMHOSTREGISTER_PORTABLE
	hostRegisterDeviceMap = 2  // CU_MEMHOSTREGISTER_DEVICEMAP
	attachGlobal          = 1  // CU_MEM_ATTACH_GLOBAL
	ipcEnablePeerAccess   = 1  // CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS
	memoryTypeUnified     = 4  // CU_MEMORYTYPE_UNIFIED
	deviceCPU             = -1 // CU_DEVICE_CPU

	adviseSetReadMostly          = 1 // CU_MEM_ADVISE_SET_READ_MOSTLY
	adviseUnsetReadMostly        = 2 // CU_MEM_ADVISE_UNSET_READ_MOSTLY
	adviseSetPreferredLocation   = 3 // CU_MEM_ADVISE_SET_PREFERRED_LOCATION
	adviseUnsetPreferredLocation = 4 // CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION
	adviseSetAccessedBy          = 5 // CU_MEM_ADVISE_SET_ACCESSED_BY
	adviseUnsetAccessedBy        = 6 // CU_MEM_ADVISE_UNSET_ACCESSED_BY

	streamNonBlocking  = 1 // CU_STREAM_NON_BLOCKING
	captureModeRelaxed = 2 // CU_STREAM_CAPTURE_MODE_RELAXED
	captureActive      = 1 // CU_STREAM_CAPTURE_STATUS_ACTIVE
	setDependencies    = 1 // CU_STREAM_SET_CAPTURE_DEPENDENCIES
	waitAtLeast        = 0 // CU_STREAM_WAIT_VALUE_GEQ
	eventBlockingSync  = 1 // CU_EVENT_BLOCKING_SYNC
	eventDisableTiming = 2 // CU_EVENT_DISABLE_TIMING

	portProgrammatic       = 1 // CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC
	dependencyProgrammatic = 1 // CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC

	limitStack = 0 // CU_LIMIT_STACK_SIZE
	limitHeap  = 2 // CU_LIMIT_MALLOC_HEAP_SIZE

	jitErrorLog     = 5 // CU_JIT_ERROR_LOG_BUFFER
	jitErrorLogSize = 6 // CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES
)
