// What the runtime learns from its surroundings: the settings, and how much memory is left.
#include "runtime/support/headroom.h"
#include "runtime/support/settings.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace ebb::runtime {
namespace {

Settings settingsWith(const char *name, const char *value) {
  setenv(name, value, 1);
  Settings settings = Settings::fromEnvironment();
  unsetenv(name);
  return settings;
}

void expectRefused(const char *name, const char *value, const char *message) {
  EXPECT_EXIT(settingsWith(name, value), testing::ExitedWithCode(1), message) << value;
}

TEST(Settings, ReadSizes) {
  for (const char *text : {"536870912", "512M", "512MiB", "512mb", "512 M", "0.5g", "524288k"})
    EXPECT_EQ(settingsWith("EBB_CHECKPOINT_BUDGET", text).budget, 1 << 29) << text;
  EXPECT_EQ(settingsWith("EBB_TAPE_LIMIT", "").tapeLimit, std::nullopt);
  for (const char *text : {"much", "-1M", "0", "3 apples", "1e30", "nan", "M", "5MM"})
    expectRefused("EBB_CHECKPOINT_BUDGET", text, "ebb:.*BUDGET is '.*Give a size");
}

TEST(Settings, ReadSwitches) {
  for (const char *text : {"1", "on", "ON", "true", "Yes"}) {
    EXPECT_EQ(settingsWith("EBB_PROGRESS", text).progress, true) << text;
    EXPECT_TRUE(settingsWith("EBB_EXPLAIN", text).explain) << text;
  }
  for (const char *text : {"0", "off", "OFF", "False", "no"}) {
    EXPECT_EQ(settingsWith("EBB_PROGRESS", text).progress, false) << text;
    EXPECT_FALSE(settingsWith("EBB_ANALYSES", text).analyses) << text;
  }
  EXPECT_EQ(settingsWith("EBB_PROGRESS", "").progress, std::nullopt);
  EXPECT_TRUE(settingsWith("EBB_ANALYSES", "").analyses);
  expectRefused("EBB_PROGRESS", "maybe", "ebb:.*EBB_PROGRESS is 'maybe'. Set it to 'on' or 'off'");
}

/// This test was built with the defaults. settings.c is a program that was not.
TEST(Settings, NoticeThoseOfAnotherBuild) {
  auto noticeOf = [](const char *name, const char *value) {
    setenv(name, value, 1);
    testing::internal::CaptureStderr();
    checkSettings();
    unsetenv(name);
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_TRUE(noticeOf("EBB_EXPLAIN", "1").starts_with("ebb: EBB_EXPLAIN=1 has no effect"));
  EXPECT_TRUE(noticeOf("EBB_ANALYSES", "off").starts_with("ebb: EBB_ANALYSES=off has no effect"));
  EXPECT_EQ(noticeOf("EBB_EXPLAIN", "off"), "");
  EXPECT_EQ(noticeOf("EBB_EXPLAIN", ""), "");
  EXPECT_EQ(noticeOf("EBB_PROGRESS", "on"), "");
}

TEST(Settings, CatchMistypedNamesOnly) {
  for (const char *name : {"EBB_TAPELIMIT", "EBB_TAPE_LIMTI", "EBB_tape_limit"})
    expectRefused(name, "1G", "ebb:.* is no setting of ebb's. Did you mean EBB_TAPE_LIMIT");
  for (const char *name : {"EBB_ROOT", "EBB_DIR", "EBB_ANALYSES"})
    EXPECT_EQ(settingsWith(name, "off").directory, "");
}

/// A machine whose /proc and /sys are files in a folder.
class Headroom : public testing::Test {
protected:
  static constexpr size_t GiB = 1 << 30;

  ~Headroom() override { std::filesystem::remove_all(root); }

  void write(const std::string &name, const std::string &text) const {
    std::filesystem::create_directories(std::filesystem::path(root + name).parent_path());
    std::ofstream(root + name) << text << '\n';
  }

  const std::string root = testing::TempDir() + "ebb-headroom-" + std::to_string(getpid());
};

TEST_F(Headroom, IsWhatTheMachineHasFreeLessAReserve) {
  EXPECT_EQ(memoryHeadroom(root), SIZE_MAX);
  write("/proc/meminfo", "MemTotal: 67108864 kB\nMemAvailable: 4194304 kB\nSwapFree: 1048576 kB");
  EXPECT_EQ(memoryHeadroom(root), 4 * GiB);
  write("/proc/meminfo", "MemTotal: 67108864 kB\nMemAvailable: 1000 kB");
  EXPECT_EQ(memoryHeadroom(root), 0);
}

TEST_F(Headroom, HeedsEachGroupAroundTheProcess) {
  write("/proc/self/cgroup", "0::/job/step");
  write("/sys/fs/cgroup/job/step/memory.max", "max");
  write("/sys/fs/cgroup/job/memory.max", "1600");
  write("/sys/fs/cgroup/job/memory.current", "1000");
  write("/sys/fs/cgroup/job/memory.stat", "anon 700\ninactive_file 200\nactive_file 100");
  EXPECT_EQ(memoryHeadroom(root), 800);

  write("/sys/fs/cgroup/job/memory.high", "max");
  EXPECT_EQ(memoryHeadroom(root), 800);
  write("/sys/fs/cgroup/job/memory.high", "960");
  EXPECT_EQ(memoryHeadroom(root), 200);
  write("/sys/fs/cgroup/job/step/memory.high", "160");
  write("/sys/fs/cgroup/job/step/memory.current", "100");
  EXPECT_EQ(memoryHeadroom(root), 50);

  write("/proc/self/cgroup", "5:cpu:/\n4:memory:/hidden\n0::/");
  write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "3200");
  write("/sys/fs/cgroup/memory/memory.usage_in_bytes", "1000");
  EXPECT_EQ(memoryHeadroom(root), 2000);
}

} // namespace
} // namespace ebb::runtime
