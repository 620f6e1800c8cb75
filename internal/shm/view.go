// Package shm owns shared memory and the casts that give it a type.
// Shared memory holds numbers only, never pointers.
package shm

import "unsafe"

// View presents the start of memory as a T.
func View[T any](memory []byte) *T { return &Slice[T](memory)[0] }

// Slice presents memory, which must be aligned for T, as whole Ts.
func Slice[T any](memory []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(memory))), len(memory)/SizeOf[T]())
}

// SizeOf returns the bytes that a T takes.
func SizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }
