#!/bin/sh
# Validates this folder's files without starting anything. Needs systemd-analyze, promtool and docker-compose.
set -eu
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# systemd-analyze wants the program to exist, and reports an unknown key without failing.
sed 's|/opt/curbwise/bin/curbwise|/bin/true|' curbwise.service > "$scratch/curbwise.service"
systemd-analyze verify --recursive-errors=no "$scratch/curbwise.service" > "$scratch/complaints" 2>&1 || echo failed >> "$scratch/complaints"
if grep . "$scratch/complaints"; then exit 1; fi
systemd-analyze security --offline=true --threshold=20 "$scratch/curbwise.service" > "$scratch/security"
tail -1 "$scratch/security"

promtool check config --syntax-only prometheus/prometheus.yml
promtool check rules prometheus/alerts.yml
promtool test rules prometheus/alerts.test.yml

if docker-compose --env-file env.example config --quiet 2> /dev/null; then
    echo "compose.yaml would start without passwords" >&2
    exit 1
fi
sed 's/=$/=made-up/' env.example > "$scratch/env"
docker-compose --env-file "$scratch/env" config --quiet
echo "All valid."
