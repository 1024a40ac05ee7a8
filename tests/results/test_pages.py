"""report.html, and the page of `cbench show`, in a real browser."""

import json
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from helpers import ALL_PAIRS, frames, naive_hits, naive_pairs, stored_run

from cbench.harness.commands import show
from cbench.harness.workloads import WORKLOADS
from cbench.results.export import page as page_module
from cbench.results.export.publish import publish
from cbench.strategies import create

NAME = "<img src=x onerror=\"document.title='run'\"></script>'$a$ 中文"
PHONE = 375


@contextmanager
def opened(browser, path, width=1400):
    """Whatever is done in it, the page must fit its width, load nothing and raise nothing."""
    address, asked, errors = Path(path).resolve().as_uri(), [], []
    page = browser.new_page(viewport={"width": width, "height": 800}, has_touch=width == PHONE)
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", errors.append)
    page.goto(address)
    yield page
    assert [url for url in asked if not url.startswith("data:")] == [address]
    assert errors == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.close()


def data_of(path):
    text = Path(path).read_text("utf-8").partition('type="application/json">')[2]
    return json.loads(text.partition("</script>")[0])


pytestmark = pytest.mark.xdist_group("browser")


@pytest.mark.parametrize("width", [1400, PHONE])
@pytest.mark.plots
def test_a_report_reads_offline_at_any_width_and_names_stay_text(browser, width):
    speeds = {NAME: 1, "grid": 30, "brute": 4}
    times = {(s, n): [k * n / 100, k * n / 99] for s, k in speeds.items() for n in (100, 1000)}
    publish(stored_run("r", times, scenario=NAME))
    with opened(browser, Path("r/report.html").rename("report.html"), width) as page:
        assert page.title() == "cbench report"
        assert NAME in page.locator("#answer").inner_text()
        assert page.locator("img").first.bounding_box()["y"] < 500
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 4
        heat = page.locator("table").first
        for order in ([NAME, "brute", "grid"], ["grid", "brute", NAME]):
            heat.locator("th button").last.click()
            assert heat.locator("td.name").all_inner_texts() == order


def test_a_wide_table_keeps_its_names_in_view_and_says_that_it_scrolls(browser):
    sizes = (10, 30, 100, 300, 1000, 3000)
    publish(stored_run("r", {(s, n): [n, n * 1.01] for s in ("grid", "brute") for n in sizes}))
    with opened(browser, "r/report.html", PHONE) as page:
        page.get_by_text("Tables", exact=True).click()
        assert page.get_by_text("Scroll sideways").locator("visible=true").count() > 0
        table = page.locator("details .wide").first
        left = table.locator("td.name").first.bounding_box()["x"]
        assert table.evaluate("table => { table.scrollLeft = 999; return table.scrollLeft; }") > 0
        assert table.locator("td.name").first.bounding_box()["x"] == left


@pytest.mark.parametrize("width", [1400, PHONE])
def test_pointing_at_an_object_shows_what_the_real_strategy_did(cbench, browser, width):
    specs = ["quadtree:max_objects=4", "grid"]
    cbench(f"show --strategy {','.join(specs)} --scenario clustered --n 90 --frames 2 -o p.html")
    frame, data = frames("clustered", 90, 2)[0], data_of("p.html")
    pairs = naive_pairs(frame)
    centres = np.tile(frame.boxes[:, :2] + frame.boxes[:, 2:], 2) / 2
    covering = np.bincount(np.array(naive_hits(centres + np.array([-4, -4, 4, 4]), frame))[:, 0])
    row = next(own for pair in pairs for own in pair if covering[own] == 1)
    left, top, right, bottom = data["frames"][0]["boxes"][4 * row :][:4]
    with opened(browser, "p.html", width) as page:
        canvas = page.locator("canvas").first
        untouched, size = canvas.screenshot(), canvas.bounding_box()
        x, y = (left + right) / 2 / data["units"], (top + bottom) / 2 / data["units"]
        place = {"x": x * size["width"], "y": (y if data["yDown"] else 1 - y) * size["height"]}
        (canvas.tap if width == PHONE else canvas.hover)(position=place)
        for spec, said in zip(specs, page.locator(".counts").all_inner_texts(), strict=True):
            strategy = create(spec)
            strategy.update(frame)
            assert said == (
                f"Object {frame.ids[row]}. Nodes or cells: {len(strategy.visited(row))} visited. "
                f"Candidates: {len(strategy.candidates(row))} of 89. "
                f"True hits: {sum(row in pair for pair in pairs)}."
            )
        assert canvas.screenshot() != untouched


def test_a_users_strategy_plays_by_keyboard_and_names_stay_text(cbench, browser, write):
    quoted = '"' + NAME.replace('"', '""') + '"'
    rows = [f"{k},{quoted},{k},0,{k + 2},2\n{k},b,3,1,5,3\n{k},c,8,8,9,9" for k in range(4)]
    write("<b>.csv", "\n".join(["frame,id,xmin,ymin,xmax,ymax", *rows]))
    mine = """
class Mine:
    def update(self, frame): self.boxes = frame.boxes.copy()
    def pairs(self): return overlapping(self.boxes)
    def cells(self): return [[0, 0, 6, 6], [7, 7, 9, 9]]
    def candidates(self, row): return range(3)
"""
    cbench(f"show --strategy {write('<i>.py', ALL_PAIRS + mine)} --scenario <b>.csv -o p.html")
    with opened(browser, "p.html") as page:
        assert page.locator("h1, h2").all_inner_texts() == ["<b>.csv", "<i>.py"]
        counts = f"Object {NAME}. Nodes or cells: it lies in 1. Candidates: 2 of 2. True hits: "
        page.keyboard.press("ArrowDown")
        assert page.locator(".counts").inner_text() == f"{counts}0."
        page.keyboard.press("ArrowRight")
        assert page.locator(".counts").inner_text() == f"{counts}1."
        page.keyboard.press("Space")
        page.get_by_text("Frame 3, 3 objects").wait_for()
        page.keyboard.press("Space")
        paused = page.locator("#frame").inner_text()
        page.wait_for_timeout(250)
        assert page.locator("#frame").inner_text() == paused
        page.keyboard.press("Escape")
        assert page.locator(".counts").inner_text() == ""
        assert page.title() == "<b>.csv · cbench show"


def test_an_object_on_the_seam_answers_the_pointer_at_both_sides(cbench, browser, write):
    table = write("t.csv", "id,xmin,ymin,xmax,ymax\nrock,-10,40,10,60\nship,88,50,94,56")
    mine = """
class Mine:
    def update(self, frame): self.boxes = frame.boxes.copy()
    def pairs(self): return overlapping(self.boxes)
"""
    strategy = write("mine.py", ALL_PAIRS + mine)
    cbench(f"show --strategy {strategy} --scenario {table} --world 100x100 --wrap x -o p.html")
    with opened(browser, "p.html") as page:
        canvas = page.locator("canvas")
        size = canvas.bounding_box()
        for x in (0.05, 0.96):
            canvas.hover(position={"x": x * size["width"], "y": 0.45 * size["height"]})
            said = page.locator(".counts").inner_text()
            assert said.startswith("Object rock.")
            assert said.endswith("True hits: 1.")
        assert "sides that join" in page.locator("#legend").inner_text()


def test_the_true_hits_of_circles_are_not_those_of_their_boxes(cbench, write):
    table = write("t.csv", "x,y,radius\n0,0,5\n9,9,5\n-9,0,5")
    cbench(f"show --strategy grid --scenario {table} --workload circles -o p.html")
    data = data_of("p.html")
    assert (data["circles"], data["frames"][0]["truth"]["object"]["hits"]) == (True, [[0, 2]])


def test_swept_paths_are_drawn_and_their_hits_are_true(cbench, write):
    rows = "frame,id,xmin,ymin,xmax,ymax\n0,1,0,0,1,1\n0,2,5,0,6,1\n1,1,9,0,10,1\n1,2,5,0,6,1"
    line = f"show --strategy grid --scenario {write('jump.csv', rows)} --workload swept"
    cbench(f"{line} -o p.html")
    first, second = data_of("p.html")["frames"]
    assert second["before"] == first["boxes"] != second["boxes"]
    assert [each["truth"]["object"]["hits"] for each in (first, second)] == [[], [[0, 1]]]
    cbench(f"{line} --at 1 -o p.svg")
    assert ">paths<" in Path("p.svg").read_text()


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [(show, "_MAX_PAGE_SEARCHES", 200), (page_module, "MAX_BYTES", 20_000)],
)
def test_past_its_size_a_page_thins_its_frames_and_says_so(
    cbench, monkeypatch, module, limit, value
):
    monkeypatch.setattr(module, limit, value)
    done = cbench("show --strategy grid --n 50 --frames 12 -o p.html")
    numbers = [frame["number"] for frame in data_of("p.html")["frames"]]
    assert numbers[1] > 1
    assert numbers == list(range(0, 12, numbers[1]))
    for text in (done.err, Path("p.html").read_text("utf-8")):
        assert f"one frame in every {numbers[1]}" in text


def point_at(page, row):
    place = page.evaluate(
        """row => {
            const [x, y] = centreOf(boxAt(data.frames[frameIndex].boxes, row));
            return toPixels(x, y, document.querySelector("canvas").clientWidth);
        }""",
        row,
    )
    page.locator("canvas").first.hover(position=dict(zip("xy", place, strict=True)))
    return page.locator(".counts").first.inner_text()


# This notes the colour of every mark that reaches a canvas, whichever code made it.
WATCH_COLOURS = """() => {
    window.colours = new Set();
    const prototype = CanvasRenderingContext2D.prototype;
    for (const name of ["stroke", "strokeRect", "fill", "fillRect", "fillText"]) {
        const original = prototype[name];
        prototype[name] = function (...given) {
            colours.add(name.startsWith("fill") ? this.fillStyle : this.strokeStyle);
            return original.apply(this, given);
        };
    }
}"""
COLOURS = """() => {
    colours.clear();
    draw();
    const byte = (number) => Number(number).toString(16).padStart(2, "0");
    const hex = (rgb) => "#" + rgb.match(/\\d+/g).map(byte).join("");
    const named = [...document.querySelectorAll("#legend i")].map((i) => hex(i.style.borderColor));
    return [[...colours], named];
}"""
QUESTIONS = {
    "pairs": ("Object", "in a pair"),
    "query": ("Probe", "a probe"),
    "raycast": ("Ray", "a ray"),
    "nearest": ("Point", "a point that seeks"),
    "within": ("Circle", "a circle that seeks"),
    "swept": ("Object", "its path"),
    "events": ("Object", "layer bullets"),
    "circles": ("Object", "layer bullets"),
}


@pytest.mark.parametrize("workload", WORKLOADS)
def test_all_that_is_drawn_is_in_the_legend_and_each_question_has_its_search(
    cbench, browser, workload
):
    scene = "--scenario bullet-hell --n 200 --frames 3 --set coverage=0.4"
    cbench(f"show --strategy quadtree:max_objects=6 {scene} --workload {workload} -o p.html")
    subject, entry = QUESTIONS[workload]
    with opened(browser, "p.html") as page:
        page.evaluate(WATCH_COLOURS)
        assert entry in page.locator("#legend").inner_text()
        for key in ("Escape", "ArrowDown"):
            page.keyboard.press(key)
            drawn, named = page.evaluate(COLOURS)
            assert len(drawn) > 2
            assert set(drawn) == set(named)
        said = page.locator(".counts").inner_text()
        assert said.startswith(subject)
        assert "Candidates: " in said


@pytest.mark.parametrize("workload", ["raycast", "nearest", "query", "within"])
def test_pointing_at_what_a_question_found_shows_that_question(cbench, browser, workload):
    cbench(f"show --strategy grid --n 300 --frames 1 --workload {workload} -o p.html")
    hits = data_of("p.html")["frames"][0]["truth"]["question"]["hits"]
    with opened(browser, "p.html") as page:
        said = point_at(page, hits[0][1])
        number = int(said.split()[1].rstrip("."))
        assert said.endswith(f"True hits: {sum(question == number for question, _ in hits)}.")
        assert [number, hits[0][1]] in hits


def test_overlaps_that_layers_rule_out_are_explained(cbench, browser, write):
    rows = "a,0,0,4,4,bullets\nb,3,3,9,9,bullets\nc,20,20,24,24,ships"
    table = write("t.csv", f"id,xmin,ymin,xmax,ymax,layer\n{rows}")
    cbench(f"show --strategy grid --scenario {table} --collide bullets:ships -o p.html")
    with opened(browser, "p.html") as page:
        assert point_at(page, 1).endswith(
            "True hits: 0. It ignores 1 object, since its layer does not collide with bullets."
        )


def test_a_wrong_answer_stands_out(cbench, browser, write):
    mine = write("mine.py", ALL_PAIRS + "def find_pairs(boxes): return overlapping(boxes)[1:]")
    cbench(f"show --strategy grid,{mine} --n 200 --frames 2 -o p.html", code=1)
    with opened(browser, "p.html") as page:
        assert "A wrong answer in 2 of 2 frames" in page.locator("#alarm").inner_text()
        assert page.locator(".wrong h2").all_inner_texts() == [mine]
        assert page.locator(".wrong .totals").inner_text().startswith("WRONG ANSWER: 1 missed")
        assert "a hit that was missed" in page.locator("#legend").inner_text()
