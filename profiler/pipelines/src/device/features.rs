//! The structures that switch a device's features on. Each is a header and a row of `VkBool32`.

use ash::vk::{self, TaggedStructure as _};

pub const CORE_SWITCHES: usize = size_of::<vk::PhysicalDeviceFeatures>() / size_of::<vk::Bool32>();

/// The name of a structure and the number of its switches. Its size would also count its padding.
pub fn shape(tag: vk::StructureType) -> Option<(&'static str, usize)> {
    // ash does not have this one yet.
    const VULKAN_1_4: vk::StructureType = vk::StructureType::from_raw(55);
    match tag {
        vk::PhysicalDeviceFeatures2::STRUCTURE_TYPE => Some(("PhysicalDeviceFeatures", CORE_SWITCHES)),
        VULKAN_1_4 => Some(("PhysicalDeviceVulkan14Features", 21)),
        _ => KNOWN.iter().find(|known| known.0 == tag).map(|known| (known.1, known.2)),
    }
}

macro_rules! known {
    ($($name:ident $count:literal)*) => {
        const KNOWN: &[(vk::StructureType, &str, usize)] = &[$({
            let size = size_of::<vk::BaseInStructure>() + $count * size_of::<vk::Bool32>();
            assert!(size.next_multiple_of(align_of::<vk::$name>()) == size_of::<vk::$name>());
            (vk::$name::STRUCTURE_TYPE, stringify!($name), $count)
        }),*];
    };
}

known! {
    PhysicalDevice16BitStorageFeatures 4 PhysicalDevice4444FormatsFeaturesEXT 2 PhysicalDevice8BitStorageFeatures 3
    PhysicalDeviceASTCDecodeFeaturesEXT 1 PhysicalDeviceAccelerationStructureFeaturesKHR 5
    PhysicalDeviceAddressBindingReportFeaturesEXT 1 PhysicalDeviceAmigoProfilingFeaturesSEC 1
    PhysicalDeviceAttachmentFeedbackLoopDynamicStateFeaturesEXT 1
    PhysicalDeviceAttachmentFeedbackLoopLayoutFeaturesEXT 1 PhysicalDeviceBlendOperationAdvancedFeaturesEXT 1
    PhysicalDeviceBorderColorSwizzleFeaturesEXT 2 PhysicalDeviceBufferDeviceAddressFeatures 3
    PhysicalDeviceBufferDeviceAddressFeaturesEXT 3 PhysicalDeviceClusterCullingShaderFeaturesHUAWEI 2
    PhysicalDeviceCoherentMemoryFeaturesAMD 1 PhysicalDeviceColorWriteEnableFeaturesEXT 1
    PhysicalDeviceComputeShaderDerivativesFeaturesNV 2 PhysicalDeviceConditionalRenderingFeaturesEXT 2
    PhysicalDeviceCooperativeMatrixFeaturesKHR 2 PhysicalDeviceCooperativeMatrixFeaturesNV 2
    PhysicalDeviceCopyMemoryIndirectFeaturesNV 1 PhysicalDeviceCornerSampledImageFeaturesNV 1
    PhysicalDeviceCoverageReductionModeFeaturesNV 1 PhysicalDeviceCubicClampFeaturesQCOM 1
    PhysicalDeviceCubicWeightsFeaturesQCOM 1 PhysicalDeviceCudaKernelLaunchFeaturesNV 1
    PhysicalDeviceCustomBorderColorFeaturesEXT 2 PhysicalDeviceDedicatedAllocationImageAliasingFeaturesNV 1
    PhysicalDeviceDepthBiasControlFeaturesEXT 4 PhysicalDeviceDepthClampZeroOneFeaturesEXT 1
    PhysicalDeviceDepthClipControlFeaturesEXT 1 PhysicalDeviceDepthClipEnableFeaturesEXT 1
    PhysicalDeviceDescriptorBufferFeaturesEXT 4 PhysicalDeviceDescriptorIndexingFeatures 20
    PhysicalDeviceDescriptorPoolOverallocationFeaturesNV 1 PhysicalDeviceDescriptorSetHostMappingFeaturesVALVE 1
    PhysicalDeviceDeviceGeneratedCommandsComputeFeaturesNV 3 PhysicalDeviceDeviceGeneratedCommandsFeaturesNV 1
    PhysicalDeviceDeviceMemoryReportFeaturesEXT 1 PhysicalDeviceDiagnosticsConfigFeaturesNV 1
    PhysicalDeviceDisplacementMicromapFeaturesNV 1 PhysicalDeviceDynamicRenderingFeatures 1
    PhysicalDeviceDynamicRenderingLocalReadFeaturesKHR 1 PhysicalDeviceDynamicRenderingUnusedAttachmentsFeaturesEXT 1
    PhysicalDeviceExclusiveScissorFeaturesNV 1 PhysicalDeviceExtendedDynamicState2FeaturesEXT 3
    PhysicalDeviceExtendedDynamicState3FeaturesEXT 31 PhysicalDeviceExtendedDynamicStateFeaturesEXT 1
    PhysicalDeviceExtendedSparseAddressSpaceFeaturesNV 1 PhysicalDeviceExternalFormatResolveFeaturesANDROID 1
    PhysicalDeviceExternalMemoryRDMAFeaturesNV 1 PhysicalDeviceExternalMemoryScreenBufferFeaturesQNX 1
    PhysicalDeviceFaultFeaturesEXT 2 PhysicalDeviceFragmentDensityMap2FeaturesEXT 1
    PhysicalDeviceFragmentDensityMapFeaturesEXT 3 PhysicalDeviceFragmentDensityMapOffsetFeaturesQCOM 1
    PhysicalDeviceFragmentShaderBarycentricFeaturesKHR 1 PhysicalDeviceFragmentShaderInterlockFeaturesEXT 3
    PhysicalDeviceFragmentShadingRateEnumsFeaturesNV 3 PhysicalDeviceFragmentShadingRateFeaturesKHR 3
    PhysicalDeviceFrameBoundaryFeaturesEXT 1 PhysicalDeviceGlobalPriorityQueryFeaturesKHR 1
    PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT 1 PhysicalDeviceHostImageCopyFeaturesEXT 1
    PhysicalDeviceHostQueryResetFeatures 1 PhysicalDeviceImage2DViewOf3DFeaturesEXT 2
    PhysicalDeviceImageCompressionControlFeaturesEXT 1 PhysicalDeviceImageCompressionControlSwapchainFeaturesEXT 1
    PhysicalDeviceImageProcessing2FeaturesQCOM 1 PhysicalDeviceImageProcessingFeaturesQCOM 3
    PhysicalDeviceImageRobustnessFeatures 1 PhysicalDeviceImageSlicedViewOf3DFeaturesEXT 1
    PhysicalDeviceImageViewMinLodFeaturesEXT 1 PhysicalDeviceImagelessFramebufferFeatures 1
    PhysicalDeviceIndexTypeUint8FeaturesKHR 1 PhysicalDeviceInheritedViewportScissorFeaturesNV 1
    PhysicalDeviceInlineUniformBlockFeatures 2 PhysicalDeviceInvocationMaskFeaturesHUAWEI 1
    PhysicalDeviceLegacyDitheringFeaturesEXT 1 PhysicalDeviceLineRasterizationFeaturesKHR 6
    PhysicalDeviceLinearColorAttachmentFeaturesNV 1 PhysicalDeviceMaintenance4Features 1
    PhysicalDeviceMaintenance5FeaturesKHR 1 PhysicalDeviceMaintenance6FeaturesKHR 1
    PhysicalDeviceMapMemoryPlacedFeaturesEXT 3 PhysicalDeviceMemoryDecompressionFeaturesNV 1
    PhysicalDeviceMemoryPriorityFeaturesEXT 1 PhysicalDeviceMeshShaderFeaturesEXT 5 PhysicalDeviceMeshShaderFeaturesNV 2
    PhysicalDeviceMultiDrawFeaturesEXT 1 PhysicalDeviceMultisampledRenderToSingleSampledFeaturesEXT 1
    PhysicalDeviceMultiviewFeatures 3 PhysicalDeviceMultiviewPerViewRenderAreasFeaturesQCOM 1
    PhysicalDeviceMultiviewPerViewViewportsFeaturesQCOM 1 PhysicalDeviceMutableDescriptorTypeFeaturesEXT 1
    PhysicalDeviceNestedCommandBufferFeaturesEXT 3 PhysicalDeviceNonSeamlessCubeMapFeaturesEXT 1
    PhysicalDeviceOpacityMicromapFeaturesEXT 3 PhysicalDeviceOpticalFlowFeaturesNV 1
    PhysicalDevicePageableDeviceLocalMemoryFeaturesEXT 1 PhysicalDevicePerStageDescriptorSetFeaturesNV 2
    PhysicalDevicePerformanceQueryFeaturesKHR 2 PhysicalDevicePipelineCreationCacheControlFeatures 1
    PhysicalDevicePipelineExecutablePropertiesFeaturesKHR 1 PhysicalDevicePipelineLibraryGroupHandlesFeaturesEXT 1
    PhysicalDevicePipelinePropertiesFeaturesEXT 1 PhysicalDevicePipelineProtectedAccessFeaturesEXT 1
    PhysicalDevicePipelineRobustnessFeaturesEXT 1 PhysicalDevicePortabilitySubsetFeaturesKHR 15
    PhysicalDevicePresentBarrierFeaturesNV 1 PhysicalDevicePresentIdFeaturesKHR 1 PhysicalDevicePresentWaitFeaturesKHR 1
    PhysicalDevicePrimitiveTopologyListRestartFeaturesEXT 2 PhysicalDevicePrimitivesGeneratedQueryFeaturesEXT 3
    PhysicalDevicePrivateDataFeatures 1 PhysicalDeviceProtectedMemoryFeatures 1
    PhysicalDeviceProvokingVertexFeaturesEXT 2 PhysicalDeviceRGBA10X6FormatsFeaturesEXT 1
    PhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT 3 PhysicalDeviceRawAccessChainsFeaturesNV 1
    PhysicalDeviceRayQueryFeaturesKHR 1 PhysicalDeviceRayTracingInvocationReorderFeaturesNV 1
    PhysicalDeviceRayTracingMaintenance1FeaturesKHR 2 PhysicalDeviceRayTracingMotionBlurFeaturesNV 2
    PhysicalDeviceRayTracingPipelineFeaturesKHR 5 PhysicalDeviceRayTracingPositionFetchFeaturesKHR 1
    PhysicalDeviceRayTracingValidationFeaturesNV 1 PhysicalDeviceRelaxedLineRasterizationFeaturesIMG 1
    PhysicalDeviceRenderPassStripedFeaturesARM 1 PhysicalDeviceRepresentativeFragmentTestFeaturesNV 1
    PhysicalDeviceRobustness2FeaturesEXT 3 PhysicalDeviceSamplerYcbcrConversionFeatures 1
    PhysicalDeviceScalarBlockLayoutFeatures 1 PhysicalDeviceSchedulingControlsFeaturesARM 1
    PhysicalDeviceSeparateDepthStencilLayoutsFeatures 1 PhysicalDeviceShaderAtomicFloat16VectorFeaturesNV 1
    PhysicalDeviceShaderAtomicFloat2FeaturesEXT 12 PhysicalDeviceShaderAtomicFloatFeaturesEXT 12
    PhysicalDeviceShaderAtomicInt64Features 2 PhysicalDeviceShaderClockFeaturesKHR 2
    PhysicalDeviceShaderCoreBuiltinsFeaturesARM 1 PhysicalDeviceShaderDemoteToHelperInvocationFeatures 1
    PhysicalDeviceShaderDrawParametersFeatures 1 PhysicalDeviceShaderEarlyAndLateFragmentTestsFeaturesAMD 1
    PhysicalDeviceShaderEnqueueFeaturesAMDX 1 PhysicalDeviceShaderExpectAssumeFeaturesKHR 1
    PhysicalDeviceShaderFloat16Int8Features 2 PhysicalDeviceShaderFloatControls2FeaturesKHR 1
    PhysicalDeviceShaderImageAtomicInt64FeaturesEXT 2 PhysicalDeviceShaderImageFootprintFeaturesNV 1
    PhysicalDeviceShaderIntegerDotProductFeatures 1 PhysicalDeviceShaderIntegerFunctions2FeaturesINTEL 1
    PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR 1 PhysicalDeviceShaderModuleIdentifierFeaturesEXT 1
    PhysicalDeviceShaderObjectFeaturesEXT 1 PhysicalDeviceShaderQuadControlFeaturesKHR 1
    PhysicalDeviceShaderSMBuiltinsFeaturesNV 1 PhysicalDeviceShaderSubgroupExtendedTypesFeatures 1
    PhysicalDeviceShaderSubgroupRotateFeaturesKHR 2 PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR 1
    PhysicalDeviceShaderTerminateInvocationFeatures 1 PhysicalDeviceShaderTileImageFeaturesEXT 3
    PhysicalDeviceShadingRateImageFeaturesNV 2 PhysicalDeviceSubgroupSizeControlFeatures 2
    PhysicalDeviceSubpassMergeFeedbackFeaturesEXT 1 PhysicalDeviceSubpassShadingFeaturesHUAWEI 1
    PhysicalDeviceSwapchainMaintenance1FeaturesEXT 1 PhysicalDeviceSynchronization2Features 1
    PhysicalDeviceTexelBufferAlignmentFeaturesEXT 1 PhysicalDeviceTextureCompressionASTCHDRFeatures 1
    PhysicalDeviceTilePropertiesFeaturesQCOM 1 PhysicalDeviceTimelineSemaphoreFeatures 1
    PhysicalDeviceTransformFeedbackFeaturesEXT 2 PhysicalDeviceUniformBufferStandardLayoutFeatures 1
    PhysicalDeviceVariablePointersFeatures 2 PhysicalDeviceVertexAttributeDivisorFeaturesKHR 2
    PhysicalDeviceVertexInputDynamicStateFeaturesEXT 1 PhysicalDeviceVideoMaintenance1FeaturesKHR 1
    PhysicalDeviceVulkan11Features 12 PhysicalDeviceVulkan12Features 47 PhysicalDeviceVulkan13Features 15
    PhysicalDeviceVulkanMemoryModelFeatures 3 PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR 4
    PhysicalDeviceYcbcr2Plane444FormatsFeaturesEXT 1 PhysicalDeviceYcbcrDegammaFeaturesQCOM 1
    PhysicalDeviceYcbcrImageArraysFeaturesEXT 1 PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures 1
}
