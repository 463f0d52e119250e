#!/bin/bash
# Saves a snapshot before an update, apart from the daily ones, and prints its path.
exec bash ./snapshot-etcd.sh /var/lib/installer/etcd/before-update 3
