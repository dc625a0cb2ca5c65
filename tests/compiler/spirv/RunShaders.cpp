// RunShaders.cpp - Runs compute shaders on buffers stored in files.
//
// Each input line is a request: SHADER ENTRY GROUPS BUFFER..., with names in
// double quotes. File i is the storage buffer at set 0, binding i, and is
// overwritten with the result. The response is the line "done". Drivers do not
// validate shaders.

#include <vulkan/vulkan.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <ios>
#include <iostream>
#include <iterator>
#include <map>
#include <ostream>
#include <sstream>
#include <string>
#include <vector>

namespace {

[[noreturn]] void reportFatalError(const std::string &message) {
  std::cerr << "run-shaders: " << message << '\n';
  std::_Exit(EXIT_FAILURE); // Skip exit handlers: a driver thread may hang.
}

#define CHECK(call)                                                            \
  do {                                                                         \
    if (VkResult result = (call); result != VK_SUCCESS)                        \
      reportFatalError(#call " returned " + std::to_string(result));           \
  } while (false)

std::string readFile(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(std::istreambuf_iterator<char>(file), {});
  if (bytes.empty())
    reportFatalError(path + " is missing or empty");
  return bytes;
}

struct Gpu {
  VkPhysicalDevice physical{};
  VkDevice device{};
  uint32_t queueFamily = 0;
};

// Creates a device on the software driver, so that results are
// machine-independent, and enables all its 8-, 16- and 64-bit features.
Gpu openGpu(VkInstance instance) {
  uint32_t count = 0;
  vkEnumeratePhysicalDevices(instance, &count, nullptr);
  std::vector<VkPhysicalDevice> devices(count);
  vkEnumeratePhysicalDevices(instance, &count, devices.data());
  for (VkPhysicalDevice physical : devices) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical, &properties);
    if (properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU)
      continue;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
    for (uint32_t queueFamily = 0; queueFamily < count; ++queueFamily) {
      if (!(families[queueFamily].queueFlags & VK_QUEUE_COMPUTE_BIT))
        continue;
      VkPhysicalDeviceVulkan12Features v12{
          .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
      VkPhysicalDeviceVulkan11Features v11{
          .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
          .pNext = &v12};
      VkPhysicalDeviceFeatures2 features{
          .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &v11};
      vkGetPhysicalDeviceFeatures2(physical, &features);
      float priority = 1;
      VkDeviceQueueCreateInfo queue{
          .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
          .queueFamilyIndex = queueFamily,
          .queueCount = 1,
          .pQueuePriorities = &priority};
      VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                              .pNext = &features,
                              .queueCreateInfoCount = 1,
                              .pQueueCreateInfos = &queue};
      Gpu gpu{.physical = physical, .queueFamily = queueFamily};
      CHECK(vkCreateDevice(physical, &info, nullptr, &gpu.device));
      return gpu;
    }
  }
  reportFatalError("lavapipe is missing; install mesa-vulkan-drivers");
}

struct Buffer {
  VkDescriptorBufferInfo view{.range = VK_WHOLE_SIZE};
  VkDeviceMemory memory{};
  void *data = nullptr; // Mapped for the buffer's lifetime.
  size_t size = 0;      // The file's size, without padding.
};

// Returns a host-coherent storage buffer that contains `bytes`, zero-padded to
// a multiple of 4 because emulated 8- and 16-bit accesses use 32-bit words.
Buffer createBuffer(const Gpu &gpu, const std::string &bytes) {
  Buffer buffer{.size = bytes.size()};
  VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                          .size = (bytes.size() + 3) / 4 * 4,
                          .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  CHECK(vkCreateBuffer(gpu.device, &info, nullptr, &buffer.view.buffer));
  VkMemoryRequirements requirements;
  vkGetBufferMemoryRequirements(gpu.device, buffer.view.buffer, &requirements);
  VkPhysicalDeviceMemoryProperties memoryProperties;
  vkGetPhysicalDeviceMemoryProperties(gpu.physical, &memoryProperties);
  // Vulkan guarantees that such a memory type exists for non-sparse buffers.
  const VkFlags host = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                       VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  uint32_t type = 0;
  while (!(requirements.memoryTypeBits >> type & 1) ||
         (memoryProperties.memoryTypes[type].propertyFlags & host) != host)
    ++type;
  VkMemoryAllocateInfo allocation{.sType =
                                      VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                  .allocationSize = requirements.size,
                                  .memoryTypeIndex = type};
  CHECK(vkAllocateMemory(gpu.device, &allocation, nullptr, &buffer.memory));
  CHECK(vkBindBufferMemory(gpu.device, buffer.view.buffer, buffer.memory, 0));
  CHECK(vkMapMemory(gpu.device, buffer.memory, 0, VK_WHOLE_SIZE, 0,
                    &buffer.data));
  std::memset(buffer.data, 0, info.size);
  std::memcpy(buffer.data, bytes.data(), bytes.size());
  return buffer;
}

// Runs `groups` workgroups of `entry` on `buffers` and waits for completion.
void dispatchShader(const Gpu &gpu, const std::vector<uint32_t> &code,
                    const char *entry, uint32_t groups,
                    const std::vector<Buffer> &buffers) {
  VkDevice device = gpu.device;
  const auto count = static_cast<uint32_t>(buffers.size());
  constexpr VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;

  // One descriptor set: binding i is buffer i.
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  for (uint32_t i = 0; i < count; ++i)
    bindings.push_back({i, storage, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr});
  VkDescriptorSetLayoutCreateInfo setLayoutInfo{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = count,
      .pBindings = bindings.data()};
  VkDescriptorSetLayout setLayout;
  CHECK(
      vkCreateDescriptorSetLayout(device, &setLayoutInfo, nullptr, &setLayout));
  VkDescriptorPoolSize poolSize{storage, count};
  VkDescriptorPoolCreateInfo poolInfo{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
      .maxSets = 1,
      .poolSizeCount = 1,
      .pPoolSizes = &poolSize};
  VkDescriptorPool pool;
  CHECK(vkCreateDescriptorPool(device, &poolInfo, nullptr, &pool));
  VkDescriptorSetAllocateInfo setInfo{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = pool,
      .descriptorSetCount = 1,
      .pSetLayouts = &setLayout};
  VkDescriptorSet set;
  CHECK(vkAllocateDescriptorSets(device, &setInfo, &set));
  for (uint32_t i = 0; i < count; ++i) {
    VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                               .dstSet = set,
                               .dstBinding = i,
                               .descriptorCount = 1,
                               .descriptorType = storage,
                               .pBufferInfo = &buffers[i].view};
    vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
  }

  // Create the pipeline, which compiles the shader.
  VkShaderModuleCreateInfo shaderInfo{
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
      .codeSize = code.size() * 4,
      .pCode = code.data()};
  VkShaderModule shader;
  CHECK(vkCreateShaderModule(device, &shaderInfo, nullptr, &shader));
  VkPipelineLayoutCreateInfo layoutInfo{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
      .setLayoutCount = 1,
      .pSetLayouts = &setLayout};
  VkPipelineLayout layout;
  CHECK(vkCreatePipelineLayout(device, &layoutInfo, nullptr, &layout));
  VkPipelineShaderStageCreateInfo stage{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      .stage = VK_SHADER_STAGE_COMPUTE_BIT,
      .module = shader,
      .pName = entry};
  VkComputePipelineCreateInfo pipelineInfo{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = stage,
      .layout = layout};
  VkPipeline pipeline;
  CHECK(vkCreateComputePipelines(device, {}, 1, &pipelineInfo, nullptr,
                                 &pipeline));

  // Record the dispatch and a barrier that makes its writes visible to the
  // host.
  VkCommandPoolCreateInfo commandPoolInfo{
      .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
      .queueFamilyIndex = gpu.queueFamily};
  VkCommandPool commandPool;
  CHECK(vkCreateCommandPool(device, &commandPoolInfo, nullptr, &commandPool));
  VkCommandBufferAllocateInfo commandsInfo{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = commandPool,
      .commandBufferCount = 1};
  VkCommandBuffer commands;
  CHECK(vkAllocateCommandBuffers(device, &commandsInfo, &commands));
  VkCommandBufferBeginInfo begin{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CHECK(vkBeginCommandBuffer(commands, &begin));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0,
                          1, &set, 0, nullptr);
  vkCmdDispatch(commands, groups, 1, 1);
  VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                          VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                       VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, nullptr,
                       0, nullptr);
  CHECK(vkEndCommandBuffer(commands));

  // Submit, and wait with a timeout of five minutes.
  VkQueue queue;
  vkGetDeviceQueue(device, gpu.queueFamily, 0, &queue);
  VkFenceCreateInfo fenceInfo{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  VkFence fence;
  CHECK(vkCreateFence(device, &fenceInfo, nullptr, &fence));
  VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                      .commandBufferCount = 1,
                      .pCommandBuffers = &commands};
  CHECK(vkQueueSubmit(queue, 1, &submit, fence));
  CHECK(vkWaitForFences(device, 1, &fence, VK_TRUE, 300'000'000'000));

  vkDestroyFence(device, fence, nullptr);
  vkDestroyCommandPool(device, commandPool, nullptr);
  vkDestroyPipeline(device, pipeline, nullptr);
  vkDestroyPipelineLayout(device, layout, nullptr);
  vkDestroyShaderModule(device, shader, nullptr);
  vkDestroyDescriptorPool(device, pool, nullptr);
  vkDestroyDescriptorSetLayout(device, setLayout, nullptr);
}

// Exits unless the device supports each float control that `code` requests.
// They are properties of Vulkan 1.2, which need no feature to be enabled.
void checkFloatControls(const Gpu &gpu, const std::vector<uint32_t> &code) {
  VkPhysicalDeviceFloatControlsProperties controls{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
      .pNext = &controls};
  vkGetPhysicalDeviceProperties2(gpu.physical, &properties);
  // Maps each execution mode to its support for 16, 32 and 64 bits.
  const std::map<uint32_t, std::array<VkBool32, 3>> support = {
      {4459,
       {controls.shaderDenormPreserveFloat16,
        controls.shaderDenormPreserveFloat32,
        controls.shaderDenormPreserveFloat64}},
      {4461,
       {controls.shaderSignedZeroInfNanPreserveFloat16,
        controls.shaderSignedZeroInfNanPreserveFloat32,
        controls.shaderSignedZeroInfNanPreserveFloat64}},
      {4462,
       {controls.shaderRoundingModeRTEFloat16,
        controls.shaderRoundingModeRTEFloat32,
        controls.shaderRoundingModeRTEFloat64}}};
  constexpr size_t headerWordCount = 5;
  constexpr uint32_t executionModeWithOneLiteral = 4 << 16 | 16;
  for (size_t offset = headerWordCount; offset < code.size();
       offset += code[offset] >> 16) {
    if (code[offset] != executionModeWithOneLiteral)
      continue;
    uint32_t mode = code[offset + 2], width = code[offset + 3];
    if (support.contains(mode) && !support.at(mode).at(width / 32))
      reportFatalError("the device does not support execution mode " +
                       std::to_string(mode) + " for width " +
                       std::to_string(width));
  }
}

void runRequest(const Gpu &gpu, const std::string &line) {
  std::istringstream request(line);
  std::string shader, entry;
  uint32_t groups = 0;
  request >> std::quoted(shader) >> std::quoted(entry) >> groups;
  const std::string binary = readFile(shader);
  std::vector<uint32_t> code(binary.size() / sizeof(uint32_t));
  std::memcpy(code.data(), binary.data(), code.size() * sizeof(uint32_t));

  checkFloatControls(gpu, code);

  std::vector<std::string> paths;
  std::vector<Buffer> buffers;
  for (std::string path; request >> std::quoted(path);) {
    paths.push_back(path);
    buffers.push_back(createBuffer(gpu, readFile(path)));
  }
  dispatchShader(gpu, code, entry.c_str(), groups, buffers);
  for (size_t i = 0; i < buffers.size(); ++i) {
    std::ofstream file(paths[i], std::ios::binary);
    if (!file.write(static_cast<char *>(buffers[i].data), buffers[i].size)
             .flush())
      reportFatalError("cannot write " + paths[i]);
    vkDestroyBuffer(gpu.device, buffers[i].view.buffer, nullptr);
    vkFreeMemory(gpu.device, buffers[i].memory, nullptr);
  }
}

} // namespace

int main() {
  VkApplicationInfo app{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                        .apiVersion = VK_API_VERSION_1_2};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &app};
  VkInstance instance;
  CHECK(vkCreateInstance(&info, nullptr, &instance));
  const Gpu gpu = openGpu(instance);
  for (std::string line; std::getline(std::cin, line);) {
    runRequest(gpu, line);
    std::cout << "done" << std::endl;
  }
  vkDestroyDevice(gpu.device, nullptr);
  vkDestroyInstance(instance, nullptr);
}
