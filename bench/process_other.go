//go:build !unix

package main

import (
	"math"
	"os"
	"os/exec"
)

// peakMemory is not known here, and NaN meets no target.
func peakMemory(*os.ProcessState) float64 { return math.NaN() }

func shell() []string { return []string{"cmd", "/C"} }

// stopWhole does nothing here, where only the process itself is stopped.
func stopWhole(*exec.Cmd) {}
