#!/bin/bash
if command -v update-ca-trust >/dev/null; then update-ca-trust; else update-ca-certificates; fi
