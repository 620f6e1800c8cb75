// Package program finds out, from its file, what kind of target a program is.
package program

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"execbench/internal/wire"
)

// InputPlaceholder stands for the input's file in a program's arguments.
const InputPlaceholder = "@@"

// Program is a target's file and command line.
type Program struct {
	Path string
	// Args starts with the program's name.
	Args []string
	// Instrumented says that it has a fork server, and Native that this speaks the link.
	Instrumented, Native bool
	Persistent, Deferred bool
	Sanitized            bool
	// OffersFutex says that it was built by AFL++ 5 or later, whose afl-fuzz then does without the pipes.
	OffersFutex bool
	// LibFuzzer says that it has libFuzzer's main, and Script that it starts with "#!".
	LibFuzzer, Script bool
	// Hash is the SHA-256 of the file, and Compiler what that says of its maker.
	Hash, Compiler string
}

// ReadsFile reports whether the input goes into a file that the arguments name.
func (p Program) ReadsFile() bool {
	return slices.ContainsFunc(p.Args[1:], func(arg string) bool { return strings.Contains(arg, InputPlaceholder) })
}

// ArgsFor returns the arguments for an input at the given path.
func (p Program) ArgsFor(input string) []string {
	args := slices.Clone(p.Args)
	for i := 1; i < len(args); i++ {
		args[i] = strings.ReplaceAll(args[i], InputPlaceholder, input)
	}
	return args
}

// Inspect reads a program that this machine can run.
func Inspect(path string, args []string) (Program, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return Program{}, err
	}
	p := Program{Path: absolute, Args: append([]string{absolute}, args...)}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return p, fmt.Errorf("the target %s does not exist", path)
	case err != nil:
		return p, err
	case !info.Mode().IsRegular():
		return p, fmt.Errorf("the target %s is not a regular file", path)
	case info.Mode()&0o111 == 0:
		return p, fmt.Errorf("the target %s is not executable; give a program, or a .c or .cc file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return p, err
	}
	defer file.Close() //nolint:errcheck // Nothing was written.
	start := make([]byte, 2)
	_, _ = file.ReadAt(start, 0)
	if p.Script = string(start) == "#!"; !p.Script {
		if p.Compiler, err = checkELF(file); err != nil {
			return p, fmt.Errorf("the target %s %w", path, err)
		}
	}
	return p, p.scan(file)
}

func (p *Program) scan(file io.Reader) error {
	end := "\x00"
	if p.Script {
		end = ""
	}
	marks := map[string]*bool{
		wire.EnvMap + end: &p.Instrumented, wire.SignatureLink + end: &p.Native,
		wire.SignaturePersistent + end: &p.Persistent, wire.SignatureDeferred + end: &p.Deferred,
		"__asan_init": &p.Sanitized, "__msan_init": &p.Sanitized, "__lsan_init": &p.Sanitized,
		"AFL_CHILD_SYNC_SHM": &p.OffersFutex, "libFuzzer: deadly signal": &p.LibFuzzer,
	}
	const overlap = 64
	hash, buffer := sha256.New(), make([]byte, overlap+1<<20)
	for {
		n, err := io.ReadFull(file, buffer[overlap:])
		hash.Write(buffer[overlap:][:n])
		for mark, found := range marks {
			*found = *found || bytes.Contains(buffer[:overlap+n], []byte(mark))
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			break
		} else if err != nil {
			return err
		}
		copy(buffer, buffer[n:])
	}
	p.Hash = hex.EncodeToString(hash.Sum(nil))
	// AFL++'s own ways to overrule the file, for a fork server that is in a library.
	p.Instrumented = p.Instrumented || os.Getenv("AFL_SKIP_BIN_CHECK") != ""
	p.Persistent = p.Persistent || os.Getenv("AFL_PERSISTENT") != ""
	p.Deferred = p.Deferred || os.Getenv("AFL_DEFER_FORKSRV") != ""
	return nil
}

func checkELF(file *os.File) (compiler string, err error) {
	parsed, err := elf.NewFile(file)
	if err != nil {
		return "", errors.New("is not a Linux program: it is neither a whole ELF file nor a script")
	}
	runnable := map[string][]elf.Machine{
		"amd64": {elf.EM_X86_64, elf.EM_386}, "arm64": {elf.EM_AARCH64, elf.EM_ARM}, "riscv64": {elf.EM_RISCV},
		"ppc64le": {elf.EM_PPC64}, "s390x": {elf.EM_S390}, "loong64": {elf.EM_LOONGARCH},
	}[runtime.GOARCH]
	if runnable != nil && !slices.Contains(runnable, parsed.Machine) {
		return "", fmt.Errorf("is for another architecture: %s, where this machine is %s", machineName(parsed.Machine), machineName(runnable[0]))
	}
	if build, err := buildinfo.Read(file); err == nil {
		return build.GoVersion, nil
	}
	if section := parsed.Section(".comment"); section != nil {
		comments, _ := io.ReadAll(io.LimitReader(section.Open(), 4096))
		for comment := range strings.SplitSeq(string(comments), "\x00") {
			// GCC's name is there in any case, from the C library's start-up code.
			if strings.Contains(comment, "clang version") || compiler == "" && strings.HasPrefix(comment, "GCC") {
				compiler = comment
			}
		}
	}
	return compiler, nil
}

func machineName(machine elf.Machine) string {
	return strings.ToLower(strings.TrimPrefix(machine.String(), "EM_"))
}
