#!/bin/sh
# Stands in for a program that reports its own time and energy. Its figures are made up. docs/energy.md tunes it.
case $1 in
  1) echo "took 10 ms and 12 J" ;;
  2) echo "took 10.3 ms and 8 J" ;;
  4) echo "took 14 ms and 6 J" ;;
  *) echo "took 20 ms and 20 J" ;;
esac
