//go:build !linux

package main

func addressable() int64 { return 0 }
