package main

import "testing"

func FuzzTrivial(f *testing.F) {
	f.Add(make([]byte, 64))
	f.Fuzz(func(_ *testing.T, data []byte) { trivial(data) })
}
