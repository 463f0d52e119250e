#!/bin/bash
touch /var/lib/installer/kubelet-may-start
systemctl enable kubelet
systemctl restart kubelet
