#!/bin/sh
printf 'asked: %s\n' "$USER_PROMPT" >> prompts.log
