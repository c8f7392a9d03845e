#!/bin/sh
# Prints the rules file as a PrometheusRule, since kustomize can embed a file only as a string.
set -eu

cat <<'HEADER'
# Generated from ../prometheus/rules.yml by: ./wrap-rules.sh > prometheusrule.yaml
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: tenured
spec:
HEADER
sed -e '/^#/d' -e 's/^./  &/' "$(dirname "$0")/../prometheus/rules.yml"
