#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The web page, in headless Chromium.
# shellcheck source=tools/testing/host/lib.sh
. "$(dirname "$0")/lib.sh"

# Frames the page, clicks on a title twice, and writes down what the browser has.
# shellcheck disable=SC2016 # JavaScript
PROBE='<iframe src="page.html" onload="
	const page = this.contentDocument, table = page.querySelector(`table.sortable`);
	const title = [...table.tHead.rows[0].cells].find(cell => cell.textContent == `SAMPLES`);
	const column = () => [...table.tBodies[0].rows].map(row => +row.cells[title.cellIndex].dataset.value);
	const count = selector => page.querySelectorAll(selector).length;
	const seen = { scripts: count(`script`), foreign: count(`img, [src], [href], i`),
		matrix: count(`.matrix td`), shares: count(`.shares rect`), bands: count(`.addresses rect`),
		histograms: count(`.latencies`), tables: count(`table.sortable`),
		names: [...table.querySelectorAll(`td:not(.number)`)].map(cell => cell.textContent) };
	title.click(); seen.down = column();
	title.click(); seen.up = column();
	console.log(`SEEN` + JSON.stringify(seen) + `SEEN`)"></iframe>'

test_it_has_its_charts_sorts_and_keeps_names_as_text() {
	"$TOP/tools/lab/setup" browser
	# shellcheck disable=SC2016 # the inner shell expands them
	"$TOP/tools/lab/enter" sh -ec 'cd /tmp; printf %s "$0" >probe.html
		/src/build/lab/host/testing/spemon report --html /src/tools/testing/recordings/format-1.data >page.html
		chromium-headless-shell --no-sandbox --allow-file-access-from-files --enable-logging=stderr \
			--host-resolver-rules="MAP * ~NOTFOUND" --dump-dom probe.html 2>&1 >/dev/null |
			tee log | sed -n "s/.*SEEN\(.*\)SEEN.*/\1/p"
		! grep "Content Security" log' "$PROBE" >seen
	cat seen
	# shellcheck disable=SC2016 # jq's
	"$TOP/tools/lab/enter" jq -e '.scripts == 1 and .foreign == 0 and .matrix >= 4 and .shares > 2 and
		.bands > 10 and .histograms >= 2 and .tables >= 4 and any(.names[]; . == "<i>&lt;\"x") and
		.up == (.up | sort) and .down == (.up | reverse) and .up != .down' <seen
}

run_tests
