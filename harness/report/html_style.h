#pragma once

#include <string_view>

namespace quantfuzz::harness {

// The series' colours are distinguishable with colour blindness. Red is reserved for findings.
inline constexpr std::string_view kHtmlStyle = R"css(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1c2128; --soft: #59636e; --rule: #dde2e8;
  --well: #eef1f4; --good: #17723a; --bad: #c9252d; --warn: #8a5a00; --warn-well: #fff4d6; }
@media (prefers-color-scheme: dark) {
  :root { --page: #101418; --card: #191f26; --ink: #e4e9ef; --soft: #9aa5b1; --rule: #313a45;
    --well: #242c35; --good: #56c87a; --bad: #ff7b72; --warn: #e8b84a; --warn-well: #382e14; }
}
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 32px 20px 64px; max-width: 1120px; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, "Segoe UI", Helvetica, Arial, sans-serif; overflow-wrap: anywhere; }
code, pre, h3, .chips li { font-family: ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; }
h1 { margin: 0; font-size: 26px; }
h2 { margin: 36px 0 12px; font-size: 18px; }
h3 { margin: 0; font-size: 16px; }
a { color: inherit; }
small, dt, th, figcaption, .soft { color: var(--soft); font-weight: normal; }
.good { color: var(--good); } .bad { color: var(--bad); } .warn { color: var(--warn); }
.facts { margin: 4px 0 20px; padding: 0; list-style: none; display: flex; flex-wrap: wrap; gap: 0 20px; }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(190px, 1fr)); gap: 12px; }
.tiles b { display: block; font-size: 21px; font-variant-numeric: tabular-nums; }
.card { margin-bottom: 12px; padding: 14px 18px; background: var(--card); border: 1px solid var(--rule);
  border-radius: 8px; }
.tiles .card { margin: 0; }
.finding, .error { border-left: 4px solid var(--bad); }
.finding.known { border-left-color: var(--warn); }
.finding header { display: flex; flex-wrap: wrap; gap: 2px 16px; align-items: baseline; }
.finding p { margin: 8px 0; }
.beside { display: flex; flex-wrap: wrap; gap: 0 24px; }
.beside > div { flex: 1 1 420px; min-width: 0; }
pre { margin: 10px 0; font-size: 13px; white-space: pre-wrap; }
.error pre { margin: 0; }
.command, details pre { padding: 8px 10px; background: var(--well); border-radius: 6px; }
.command { user-select: all; }
summary { cursor: pointer; }
.finding summary { color: var(--soft); font-size: 13px; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal; }
th, td { padding: 6px 10px; text-align: left; }
td { border-top: 1px solid var(--rule); }
.number { text-align: right; white-space: nowrap; }
.reach dl { display: grid; grid-template-columns: max-content 1fr; gap: 6px 16px; margin: 12px 0 0; }
.reach dd { margin: 0; }
.reach meter { margin: 0 8px; width: 120px; }
.reach summary b { display: inline-block; min-width: 140px; }
.chips { display: flex; flex-wrap: wrap; gap: 4px; margin: 0; padding: 0; list-style: none; }
.chips li { padding: 1px 8px; border: 1px solid transparent; border-radius: 5px; background: var(--well);
  font-size: 12.5px; }
.chips .missed { border: 1px dashed var(--warn); background: var(--warn-well); color: var(--warn); }
figure { margin: 0; }
figcaption { font-size: 13px; }
svg { display: block; max-width: 100%; }
svg text { fill: var(--soft); font-size: 11px; }
svg .end { text-anchor: end; } svg .middle { text-anchor: middle; }
.map { flex: 0 1 442px; margin-top: 6px; }
.map figcaption { margin-left: 56px; }
.map .tensor { fill: var(--rule); } .map rect { fill: var(--bad); }
.map .seams { stroke: var(--card); stroke-width: .8; }
.grid { stroke: var(--rule); }
.line { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round; }
.last { fill: currentColor; }
circle.found { fill: var(--bad); stroke: var(--card); stroke-width: 1.5; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 20px; margin: 6px 0 0; padding: 0; list-style: none; }
.legend i { display: inline-block; margin-right: 6px; width: 16px; height: 3px; vertical-align: middle;
  background: currentColor; }
.legend i.found { width: 9px; height: 9px; border-radius: 50%; color: var(--bad); }
.series0 { color: #2b7bd1; } .series1 { color: #e69f00; } .series2 { color: #009e73; }
.series3 { color: #b56fc4; } .series4 { color: #56b4e9; } .series5 { color: var(--soft); }
)css";

}  // namespace quantfuzz::harness
