// The engine's command buffers, and how it submits a graph to its two queues.

#ifndef COMMANDS_HPP
#define COMMANDS_HPP

#include <vector>

#include <ppgraph.hpp>

#include "vk.hpp"

// Command buffers of one level for one thread, which are reused in each frame.
class CommandPool {
public:
    CommandPool(VkDevice device, uint32_t family) : device_(device) {
        VkCommandPoolCreateInfo info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, family};
        VK(vkCreateCommandPool(device, &info, nullptr, &pool_));
    }
    CommandPool(const CommandPool &) = delete;
    ~CommandPool() { vkDestroyCommandPool(device_, pool_, nullptr); }

    // The next buffer, begun. With an inheritance it is a secondary one.
    VkCommandBuffer begin(const VkCommandBufferInheritanceInfo *inherited = nullptr) {
        if (used_ == buffers_.size()) {
            VkCommandBufferLevel level = inherited ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY;
            VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_, level, 1};
            buffers_.emplace_back();
            VK(vkAllocateCommandBuffers(device_, &info, &buffers_.back()));
        }
        VkCommandBufferUsageFlags flags = inherited ? VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT : 0;
        VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, flags, inherited};
        VK(vkBeginCommandBuffer(buffers_[used_], &info));
        return buffers_[used_++];
    }

    void reset() {
        VK(vkResetCommandPool(device_, pool_, 0));
        used_ = 0;
    }

private:
    VkDevice device_;
    VkCommandPool pool_;
    std::vector<VkCommandBuffer> buffers_;
    size_t used_ = 0;
};

// Each queue has a timeline semaphore, to which the graph gives its values.
class Queues {
public:
    explicit Queues(const host &engine) : device_(engine.device), first_(device_, engine.queue_family),
        second_(device_, engine.second_queue ? engine.second_queue_family : engine.queue_family),
        queues_{engine.queue, engine.second_queue} {
        VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr, VK_SEMAPHORE_TYPE_TIMELINE, 0};
        VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type, 0};
        for (VkSemaphore &timeline : timelines_) VK(vkCreateSemaphore(device_, &info, nullptr, &timeline));
    }
    ~Queues() {
        for (VkSemaphore timeline : timelines_) vkDestroySemaphore(device_, timeline, nullptr);
    }

    // A range that fails is left out, which fails the graph.
    void record(const pp::Steps &steps) {
        recorded_.clear();
        for (uint32_t index = 0; index < steps.submission_count(); index++) {
            const pp_submission submission = steps.submission(index);
            VkCommandBuffer commands = (submission.queue == PP_QUEUE_FIRST ? first_ : second_).begin();
            steps.record(submission.first_step, submission.step_count, commands);
            VK(vkEndCommandBuffer(commands));
            recorded_.push_back({submission, commands});
        }
    }

    void submit_and_wait() {
        for (const Recorded &it : recorded_) {
            const pp_queue own = it.submission.queue, other = 1 - own;
            const uint32_t waits = it.submission.wait != 0;
            const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
            VkTimelineSemaphoreSubmitInfo values = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr,
                                                    waits, &it.submission.wait, 1, &it.submission.signal};
            VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, waits, &timelines_[other], &all,
                                 1, &it.commands, 1, &timelines_[own]};
            VK(vkQueueSubmit(queues_[own], 1, &info, VK_NULL_HANDLE));
        }
        VK(vkDeviceWaitIdle(device_));
        first_.reset();
        second_.reset();
    }

    size_t submission_count() const { return recorded_.size(); }

private:
    struct Recorded {
        pp_submission submission;
        VkCommandBuffer commands;
    };

    VkDevice device_;
    CommandPool first_, second_;
    // Both by pp_queue.
    VkQueue queues_[2];
    VkSemaphore timelines_[2];
    std::vector<Recorded> recorded_;
};

#endif
