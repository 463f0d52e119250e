#!/bin/bash
install -d -m 700 /root/.ssh
(umask 077 && cat /etc/installer/authorized_keys >>/root/.ssh/authorized_keys)
