// SPDX-License-Identifier: GPL-2.0-only
/*
 * A thread pool that is fed one task at a time, and wakes one worker or all.
 *
 *   pool one|all THREADS TASKS
 */
#include <chrono>
#include <condition_variable>
#include <future>
#include <queue>
#include <string>
#include <thread>
#include <vector>

static std::mutex lock;
static std::condition_variable arrived;
static std::queue<std::packaged_task<void()>> tasks;
static bool finished;

static void work()
{
	for (;;) {
		std::unique_lock held(lock);

		arrived.wait(held, [] { return finished || !tasks.empty(); });
		if (tasks.empty())
			return;
		auto task = std::move(tasks.front());

		tasks.pop();
		held.unlock();
		task();
	}
}

static void compute()
{
	for (int left = 50000; left; left--)
		asm volatile("");
}

static std::future<void> submit(bool wake_all)
{
	std::lock_guard held(lock);
	auto result = tasks.emplace(compute).get_future();

	wake_all ? arrived.notify_all() : arrived.notify_one();
	return result;
}

static void finish()
{
	std::lock_guard held(lock);

	finished = true;
	arrived.notify_all();
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	std::vector<std::jthread> workers;

	for (int left = std::stoi(argv[2]); left; left--)
		workers.emplace_back(work);
	for (int left = std::stoi(argv[3]); left; left--) {
		submit(argv[1] == std::string("all")).wait();
		std::this_thread::sleep_for(std::chrono::microseconds(200));
	}
	finish();
}
