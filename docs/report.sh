#!/usr/bin/env bash
# Makes report.png, the README's picture, from a real run. It needs Go and Chromium.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

go run ./cmd/gengap train --train-rows 300 --lr 0.1 --epochs 40 --out "$scratch/first" \
	--measure test_set_bound --measure vc_bound --measure rademacher --measure margin_bound >/dev/null

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync)
((EUID != 0)) || flags+=(--no-sandbox) # as root it does not start otherwise
"${CHROMIUM:-chromium}" "${flags[@]}" --user-data-dir="$scratch/profile" --hide-scrollbars --window-size=1200,940 \
	--screenshot=docs/report.png "file://$scratch/first/report.html"
