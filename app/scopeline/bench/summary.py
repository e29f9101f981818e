"""A benchmark's report in a few lines of text."""

from scopeline.bench.figures import PERCENTILES, Figures
from scopeline_models.runtime.engines.names import PROVIDER_NAMES

CAVEAT = "Software delays: camera, capture card and monitor come on top."


def title(entry: Figures) -> str:
    model = "no model"
    if entry["model"]:
        model = f"{entry['model']} on {PROVIDER_NAMES[entry['provider']]} in {entry['precision']}"
    return "{}, {}×{} {}".format(model, *entry["frame_size"], entry["pixel_format"])


def facts(entry: Figures) -> dict[str, str]:
    shown_in = "with no display"
    if entry["window_size"]:
        shown_in = "in a {}×{} {} window".format(*entry["window_size"], entry["window_system"])
    runs = f"; the median of {count} runs" if (count := len(entry["runs"])) > 1 else ""
    pace = "paced" if entry["paced"] else "unpaced"
    states = (f"{name.replace('_', ' ')} {part:.0%}" for name, part in entry["state_share"].items())
    warm_up = (f"{name.replace('_', ' ')} {s:.2f} s" for name, s in entry["warm_up_s"].items() if s)
    rows = {
        "Run": f"{entry['seconds']:.1f} s, {pace}, {entry['mode']} {shown_in}{runs}",
        "Shown": "{shown_fps:.1f} a second, at most {longest_still_ms:.0f} ms apart".format(
            **entry
        ),
        "Masks": f"{entry['mask_fps']:.1f} a second",
        "State": ", ".join(states),
        "Warm-up": ", ".join(warm_up),
        "Load": f"{entry['cpu_cores_used']} cores, {entry['peak_rss_mb']:.0f} MB at most",
    }
    if (without := entry["without_mask_s"]) is not None:
        longest = entry["longest_without_mask_ms"]
        rows["Masks"] += f"; none valid for {without:.2f} s, at most {longest:.0f} ms on end"
    if entry["recorded_fps"] is not None:
        lost = entry["frames_not_recorded"]
        rows["Recorded"] = f"{entry['recorded_fps']:.1f} a second, {lost:g} lost"
    return rows


def spreads(entry: Figures) -> list[list[str]]:
    """With its heading. Dropped frames have no delay, so each row says how many it lacks."""
    not_shown, not_segmented = entry["frames_not_shown"], entry["frames_not_segmented"]
    rows = {
        "Video delay": (entry["video_delay_ms"], not_shown),
        "Overlay delay": (entry["overlay_delay_ms"], not_segmented),
        "Overlay age": (entry["overlay_age_ms"], not_shown),
    } | {
        stage.replace("_", "-"): (
            spread,
            not_shown if stage in ("decode", "paint") else not_segmented,
        )
        for stage, spread in entry["stage_ms"].items()
    }
    return [["ms", *PERCENTILES, "dropped"]] + [
        [name, *("–" if ms is None else f"{ms:.2f}" for ms in spread.values()), f"{dropped:g}"]
        for name, (spread, dropped) in rows.items()
    ]


def in_words(verdict: Figures) -> str:
    worst = "not measured" if verdict["worst"] is None else f"worst run {verdict['worst']:g}"
    return f"{'met' if verdict['met'] else 'MISSED'}: {verdict['limit']} ({worst})"


def summarise(report: Figures) -> list[str]:
    lines = []
    for entry in report["settings"]:
        lines += [title(entry), *(f"{name:<15}{text}" for name, text in facts(entry).items())]
        for name, *cells in spreads(entry):
            lines.append(f"{name:<15}" + "".join(f"{cell:>8}" for cell in cells))
        lines += [f"{'Budget':<15}{in_words(verdict)}" for verdict in entry["budget"]] + [""]
    jitter = report["machine"]["timer_jitter_ms"]
    return [
        *lines,
        f"Idle timer jitter: p99 {jitter['p99']:.2f}, max {jitter['max']:.2f} ms",
        CAVEAT,
    ]
