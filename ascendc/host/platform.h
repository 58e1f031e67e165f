// Stand-ins for what host code may ask about the chip.
#pragma once

#include <cstdint>
#include <string>

#include "quantfuzz/ascend.h"

enum class NpuArch : uint32_t {
  DAV_1001 = 1001,
  DAV_2002 = 2002,
  DAV_2201 = 2201,
  DAV_3002 = 3002,
  DAV_3003 = 3003,
  DAV_3113 = 3113,
  DAV_3510 = 3510,
  DAV_5102 = 5102,
  DAV_RESV = 0xFFFF
};

namespace fe {
// The cube unit's memories have the size 0.
enum class LocalMemType : uint8_t { L0_A, L0_B, L0_C, L1, UB };
struct PlatFormInfos {
  int arch;
  uint32_t cores;
  [[nodiscard]] uint32_t GetCoreNum() const { return cores; }
  void GetLocalMemSize(LocalMemType type, uint64_t& bytes) const {
    bytes = type == LocalMemType::UB ? quantfuzz::ascend::local_memory_bytes(arch) : 0;
  }
  // The model has no table of instructions or other resources to look in.
  bool GetPlatformRes(const std::string&, const std::string&, std::string&) const { return false; }
};
}  // namespace fe

namespace platform_ascendc {

enum class SocVersion : uint8_t {
  ASCEND910,
  ASCEND910B,
  ASCEND310P,
  ASCEND310B,
  ASCEND950,
  ASCEND910_95 = ASCEND950,
  ASCEND910_55,
  ASCEND910_93,
  KIRINX90,
  KIRIN9030,
  MC62CM12A,
  RESERVED_VERSION
};
using CoreMemType = fe::LocalMemType;

class PlatformAscendC {
 public:
  explicit PlatformAscendC(const fe::PlatFormInfos* chip) : chip_(*chip) {}
  [[nodiscard]] uint32_t GetCoreNum() const { return chip_.cores; }
  [[nodiscard]] uint32_t GetCoreNumAiv() const { return chip_.cores; }
  [[nodiscard]] uint32_t GetCoreNumAic() const {
    return chip_.arch == 2201 || chip_.arch == 3510 ? (chip_.cores + 1) / 2 : chip_.cores;
  }
  [[nodiscard]] uint32_t GetCoreNumVector() const { return 0; }
  void GetCoreMemSize(CoreMemType type, uint64_t& bytes) const { chip_.GetLocalMemSize(type, bytes); }
  [[nodiscard]] uint32_t GetLibApiWorkSpaceSize() const { return 0; }
  [[nodiscard]] uint32_t GetVecRegLen() const { return 256; }
  [[nodiscard]] NpuArch GetCurNpuArch() const { return static_cast<NpuArch>(chip_.arch); }
  [[nodiscard]] SocVersion GetSocVersion() const {
    switch (chip_.arch) {
      case 2002: return SocVersion::ASCEND310P;
      case 2201: return SocVersion::ASCEND910B;
      case 3003: return SocVersion::KIRINX90;
      case 3113: return SocVersion::KIRIN9030;
      default: return SocVersion::ASCEND950;
    }
  }

 private:
  fe::PlatFormInfos chip_;
};

}  // namespace platform_ascendc
