#!/bin/bash
runtime=containerd
if command -v crio >/dev/null; then runtime=crio; fi
systemctl daemon-reload
systemctl enable "$runtime"
systemctl restart "$runtime"
