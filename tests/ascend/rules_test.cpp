// Each rule has a mutant, which must be reported at the marked line, and a near miss, which must pass.
#include "tests/ascend/bench.h"

// Marks the statement that the mutant must be reported at.
#define HERE(...) line = __LINE__, __VA_ARGS__

namespace quantfuzz::ascend::test {
namespace {

class Rules : public Bench {
 protected:
  void expect(const std::string& rule, const std::function<void(bool)>& kernel, const Options& options = {}) {
    passes([&] { kernel(false); }, options);
    ASSERT_EQ(run([&] { kernel(true); }, options), QF_FAILED) << rule;
    EXPECT_EQ(details.fault_kind, rule + "_" + std::to_string(line)) << details.message;
    EXPECT_EQ(details.fault_line, line);
    EXPECT_STREQ(details.fault_file, __FILE__);
  }

  template <HardEvent kEvent>
  static void wait_unless(bool skip) {
    SetFlag<kEvent>(0);
    if (!skip) WaitFlag<kEvent>(0);
  }

  int line = 0;
};

TEST_F(Rules, Alignment) {
  expect("alignment", [&](bool bad) { HERE(Duplicate(local<float>(32)[bad ? 4 : 8], 0, 8)); });
  expect("alignment", [&](bool bad) { HERE(DataCopy(local<float>(32)[bad ? 1 : 8], x, 8)); });
  expect("alignment", [&](bool bad) {
    Reg::RegTensor<float> lanes;
    float* const second = counting<float>().GetPhyAddr(1);
    Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(lanes, second);
    if (bad) HERE(Reg::LoadAlign(lanes, second));
  });
}

TEST_F(Rules, Capacity) {
  TBuf<> buffer;
  expect("capacity", [&](bool bad) { HERE(GetTPipePtr()->InitBuffer(buffer, (248 << 10) + bad)); });
  expect("capacity", [&](bool bad) {
    for (int i = 0; i < 64 + bad; ++i) HERE(GetTPipePtr()->InitBuffer(buffer, 32));
  });
}

TEST_F(Rules, Pools) {
  TBuf<> first, second;
  TBufPool<TPosition::VECCALC> pool, shared;
  expect("capacity", [&](bool bad) {
    GetTPipePtr()->InitBufPool(pool, 64);
    pool.InitBuffer(first, 33);
    if (!bad) pool.Reset();
    HERE(pool.InitBuffer(second, 1));
  });
  expect("missing_wait", [&](bool bad) {
    GetTPipePtr()->InitBufPool(pool, 64);
    bad ? GetTPipePtr()->InitBufPool(shared, 64, pool) : GetTPipePtr()->InitBufPool(shared, 64);
    pool.InitBuffer(first, 32);
    shared.InitBuffer(second, 32);
    DataCopy(first.Get<float>(), x, 8);
    HERE(Duplicate(second.Get<float>(), 0, 8));
  });
}

TEST_F(Rules, Range) {
  expect("range", [&](bool bad) {
    const DataCopyExtParams rows(4095 + bad, 4, -4, 0, 0);
    HERE(DataCopyPad(local<float>(8 * 4096), x, rows, {}));
  });
  expect("range", [&](bool bad) { HERE(Duplicate(local<float>(128), 0, 64 + bad, 1, 1, 8)); });
}

TEST_F(Rules, Bounds) {
  expect("bounds", [&](bool bad) { HERE(Duplicate(local<float>(7), 0, 8 + bad)); });
  expect("bounds", [&](bool bad) {
    Reg::RegTensor<float> lanes;
    float* const data = local<float>(8).GetPhyAddr();
    Reg::LoadAlign(lanes, data);  // A load may pass the end.
    uint32_t count = 8 + bad;
    HERE(Reg::StoreAlign(data, lanes, Reg::UpdateMask<float>(count)));
  });
  expect("global_read", [&](bool bad) { HERE(DataCopy(local<float>(8), x[56 + bad], 8)); });
  expect("global_write", [&](bool bad) { HERE(DataCopy(y[56 + bad], counting<float>(), 8)); });
  expect("global_write", [&](bool bad) { HERE(DataCopy(bad ? x : y, counting<float>(), 8)); });
}

TEST_F(Rules, Queues) {
  TQue<TPosition::VECIN, 1> queue;
  const auto first = [&](int buffers) {
    GetTPipePtr()->InitBuffer(queue, buffers, 32);
    return queue.AllocTensor<float>();
  };
  expect("queue", [&](bool bad) {
    const auto held = first(bad ? 1 : 2);
    HERE(queue.FreeTensor(queue.AllocTensor<float>()));
    queue.FreeTensor(held);
  });
  expect("queue", [&](bool bad) {
    const auto held = first(1);
    if (!bad) queue.EnQue(held);
    HERE(queue.FreeTensor(queue.DeQue<float>()));
  });
  expect("queue", [&](bool bad) {
    queue.EnQue(first(2));
    if (!bad) queue.FreeTensor(queue.DeQue<float>());
    HERE(queue.EnQue(queue.AllocTensor<float>()));
    queue.FreeTensor(queue.DeQue<float>());
  });
  expect("queue", [&](bool bad) {
    const auto held = first(1);
    if (bad) queue.FreeTensor(held);
    HERE(DataCopy(held, x, 8));
    queue.FreeTensor(held);
  });
  expect("queue", [&](bool bad) {
    LocalTensor<float> held = first(1);
    queue.FreeTensor(held);
    HERE(held = queue.AllocTensor<float>());
    if (!bad) queue.FreeTensor(held);
  });
}

TEST_F(Rules, UndefinedData) {
  // Computing on padding is harmless until it is stored.
  expect("undefined", [&](bool bad) {
    const auto tile = local<float>(8);
    DataCopyPad(tile, x, {1, 12, 0, 0, 0}, {});
    PipeBarrier<PIPE_ALL>();
    Muls(tile, tile, 2, 8);
    PipeBarrier<PIPE_ALL>();
    HERE(DataCopyPad(y, tile, {1, bad ? 16U : 12U, 0, 0, 0}));
  });
  expect("undefined", [&](bool bad) {
    HERE(DataCopy(y, local<float>(8), 8));
    DataCopyPad(y, counting<float>(), {1, bad ? 28U : 32U, 0, 0, 0});
  });
  expect("undefined", [&](bool bad) {
    const auto tile = local<float>(8);
    DataCopyPad(tile, x, {1, 12, 0, 0, 0}, {true, 0, static_cast<uint8_t>(bad ? 0 : 5), 0});
    PipeBarrier<PIPE_ALL>();
    ReduceMax(tile, tile, tile, 8);
    PipeBarrier<PIPE_ALL>();
    HERE(tile.GetValue(0));
  });
  expect("undefined", [&](bool bad) {
    const auto tile = local<float>(64);
    const Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::RegTensor<float> sum;
    if (!bad) Reg::Duplicate(sum, 0);
    Reg::Adds(sum, sum, 1, all);
    Reg::StoreAlign(tile.GetPhyAddr(), sum, all);
    PipeBarrier<PIPE_ALL>();
    HERE(DataCopy(y, tile, 64));
  });
}

TEST_F(Rules, MissingWaits) {
  expect("missing_wait", [&](bool bad) {
    const auto tile = local<float>(8);
    DataCopy(tile, x, 8);
    wait_unless<HardEvent::MTE2_V>(bad);
    HERE(Abs(tile, tile, 8));
  });
  expect("missing_wait", [&](bool bad) {
    const auto tile = counting<float>();
    DataCopy(y, tile, 8);
    // Waits are transitive.
    wait_unless<HardEvent::MTE3_V>(bad);
    wait_unless<HardEvent::V_MTE2>(false);
    HERE(DataCopy(tile, x, 8));
  });
  expect("missing_wait", [&](bool bad) {
    const auto tile = local<float>(8);
    if (bad) SetFlag<HardEvent::MTE2_V>(0);
    DataCopy(tile, x, 8);
    wait_unless<HardEvent::MTE2_V>(false);
    HERE(Abs(tile, tile, 8));
  });
  expect("scalar_wait", [&](bool bad) {
    const auto tile = local<float>(8);
    tile.SetValue(0, 1);
    wait_unless<HardEvent::S_V>(bad);
    HERE(Abs(tile, tile, 1));
  });
}

TEST_F(Rules, AWaivedScalarWaitOrdersWhatFollows) {
  const auto kernel = [&](bool bad) {
    const auto tile = counting<float>(), result = local<float>(8);
    Abs(result, tile, 8);
    if (!bad) result.GetValue(0);
    HERE(DataCopy(tile, x, 8));
  };
  expect("missing_wait", kernel, {.waive = "scalar_wait"});
}

TEST_F(Rules, Deadlock) {
  expect("deadlock", [&](bool bad) {
    SetFlag<HardEvent::V_S>(1);
    HERE(WaitFlag<HardEvent::V_S>(bad ? 0 : 1));
  });
  for (const int absent : {0, 2}) {
    const auto kernel = [&](bool bad) {
      if (!bad || GetBlockIdx() != absent) HERE(SyncAll());
    };
    expect("deadlock", kernel, {3});
  }
}

TEST_F(Rules, TwoCoresOnOneByte) {
  const auto stores = [&](bool bad) { HERE(y.SetValue(bad ? 0 : GetBlockIdx(), GetBlockIdx())); };
  expect("core_overlap", stores, {2});
  expect("core_order", stores, {.cores = 2, .waive = "core_overlap"});
  passes([&] { y.SetValue(0, 7); }, {.cores = 2, .waive = "core_overlap"});

  const auto exchange = [&](bool bad) {
    HERE(y.SetValue(GetBlockIdx(), 10 + GetBlockIdx()));
    if (!bad) SyncAll();
    y.SetValue(8 + GetBlockIdx(), y.GetValue((GetBlockIdx() + 1) % 3));
  };
  expect("core_overlap", exchange, {3});
  passes([&] { exchange(false); }, {3});
  EXPECT_THAT(std::vector(&output[8], &output[11]), ElementsAre(11, 12, 10));
}

TEST_F(Rules, WhatIsNotModelledSaysSo) {
  expect("unmodelled", [&](bool bad) {
    const auto whole = counting<int32_t>();
    if (bad) HERE(Exp(whole, whole, 8));
  });
}

TEST_F(Rules, ATrapRefusesTheCallFromAnyCore) {
  const auto kernel = [&] {
    SyncAll();
    HERE(({ ASCENDC_ASSERT(GetBlockIdx() != 1, {}); }));
    SyncAll();
  };
  EXPECT_EQ(run(kernel, {3}), QF_INVALID_ARGUMENT);
  EXPECT_THAT(details.message, ::testing::EndsWith(":" + std::to_string(line) + ")"));
}

ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(tens, ASCENDC_TPL_UI_RANGE, 1, 2, 4),
                                     ASCENDC_TPL_BOOL_SEL(ones, 0, 1)),
                ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(tens, ASCENDC_TPL_UI_LIST, 7),
                                     ASCENDC_TPL_BOOL_SEL(ones, 1)))
template <int kTens, bool kOnes>
void templated_entry(const GlobalTensor<float>& y) {
  y.SetValue(0, 10 * kTens + kOnes);
}

TEST_F(Rules, ATemplatedEntryTakesOnlyTheListedArguments) {
  Tiling tiling;
  tiling.template_arguments = {3, 1};
  passes([&] { QF_CALL_TEMPLATE(templated_entry, tiling, y); });
  EXPECT_EQ(output[0], 31);
  expect("range", [&](bool bad) {
    tiling.template_arguments = {7, bad ? 0U : 1U};
    HERE(QF_CALL_TEMPLATE(templated_entry, tiling, y));
  });
}

TEST_F(Rules, Waivers) {
  const auto kernel = [&] { HERE(Duplicate(local<float>(32)[4], 0, 8)); };
  passes(kernel, {.waive = "queue,alignment"});
  passes(kernel, {.waive = ("alignment_" + std::to_string(line)).c_str()});
  EXPECT_EQ(run(kernel, {.waive = "alignment_1 bounds"}), QF_FAILED);
  EXPECT_EQ(run([] {}, {.waive = "alinement"}), QF_FAILED);
  EXPECT_THAT(details.message, ::testing::HasSubstr("cannot waive 'alinement'; the rules are alignment"));
}

}  // namespace
}  // namespace quantfuzz::ascend::test
