# The HTML report's browser tests, and its picture in the README.
CHROMIUM ?= $(firstword $(shell command -v chromium chromium-browser google-chrome))

.PHONY: chromium
chromium:
ifeq ($(CHROMIUM),)
	@[ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null || { echo 'Install Chromium, or set CHROMIUM to its path.' >&2; exit 1; }
	apt-get update -qq
	apt-get install -y -qq --no-install-recommends chromium fonts-liberation
endif

.PHONY: test-browser
test-browser: chromium ## Test the HTML report in headless Chromium
	CHROMIUM='$(CHROMIUM)' go test -vet=off -tags browser -run Browser ./reports/internal/page

.PHONY: report-picture
report-picture: chromium build ## Draw docs/images/host-overload.png from a fresh report
	dir=$$(mktemp -d); trap 'rm -rf "$$dir"' EXIT; \
	bin/ctrlsim run host-overload --report "$$dir/report.html"; \
	mkdir -p docs/images; \
	'$(or $(CHROMIUM),chromium)' --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
		--disable-component-update --disable-sync --user-data-dir="$$dir/profile" $$([ "$$(id -u)" != 0 ] || echo --no-sandbox) \
		--hide-scrollbars --virtual-time-budget=2000 --window-size=1000,778 --force-device-scale-factor=1.5 \
		--screenshot=docs/images/host-overload.png "file://$$dir/report.html"
