#!/bin/sh
timeout --signal KILL 5 curl https://status.example.com
