package signature

import (
	"slices"
	"strings"

	"github.com/triage/triage/native"
)

const (
	// managedDepth is enough to get past shared helpers to their callers.
	managedDepth = 6
	// overflowWindow is as much of a stack as HotSpot prints.
	overflowWindow = 1024
	// untrustedOffset is a distance from a symbol at which Windows has named only the nearest export.
	untrustedOffset = 0x4000
)

// A picker chooses the frames of a key.
type picker struct {
	*Signer
	// kept, if set, gathers the chosen frames, for Explain.
	kept map[*native.Frame]bool
}

// add appends a frame's name unless it is there, which makes recursion depth irrelevant.
func (p picker) add(names []string, name string, f *native.Frame) []string {
	if slices.Contains(names, name) {
		return names
	}
	if p.kept != nil {
		p.kept[f] = true
	}
	return append(names, name)
}

// ruledOut says why a frame can be part of no key, or gives "".
func (s *Signer) ruledOut(f *native.Frame) string {
	switch {
	case f.Hidden:
		return "hidden: the runtime's own machinery"
	case f.Kind == native.KindRuntime:
		return "a stub or transition"
	case s.skip.has(f.Function, false):
		return "matches skip in the project file"
	case !f.InApp && (f.Type == native.FrameThreadStart || f.Type == native.FrameProcessStart):
		return "every thread starts here"
	case f.Kind == native.KindManaged && f.Function == "":
		return "has no name"
	case f.Kind == native.KindManaged && isGenerated(f.Function):
		return "a generated class"
	}
	return ""
}

// owned returns the first distinct managed frames of one owner.
func (p picker) owned(frames []native.Frame, who owner, depth int) []string {
	var names []string
	last := ""
	for i := 0; i < len(frames) && len(names) < depth; i++ {
		// Comparing with the last name first makes deep recursion cheap.
		if f := &frames[i]; f.Kind == native.KindManaged && f.Function != last && ownerOf(f) == who && p.ruledOut(f) == "" {
			if names == nil {
				names = make([]string, 0, depth)
			}
			names, last = p.add(names, managedName(f.Function), f), f.Function
		}
	}
	return names
}

// managed returns the application's frames, after the library frame that failed
// if there is one. Only a stack with none of those is known by other frames.
func (p picker) managed(frames []native.Frame, depth int) []string {
	for i := range frames {
		if f := &frames[i]; f.InApp && f.Kind == native.KindManaged && p.ruledOut(f) == "" {
			names := p.owned(frames[i:], application, depth)
			if site := p.owned(frames[:i], library, 1); site != nil {
				return append(site, names...)
			}
			return names
		}
	}
	if names := p.owned(frames, library, depth); names != nil {
		return names
	}
	return p.owned(frames, platform, depth)
}

// stack names a stack by its managed frames or, for a VM's own thread, its native ones.
func (p picker) stack(frames []native.Frame, depth int) []string {
	if names := p.managed(frames, depth); names != nil {
		return names
	}
	return p.natives(frames, depth, func(*native.Frame) bool { return true })
}

// hasSymbol reports whether a native frame's name can be believed.
func hasSymbol(f *native.Frame) bool {
	isUnix := strings.Contains(f.Module, ".so") || strings.HasSuffix(f.Module, ".dylib")
	return f.Function != "" && (isUnix || f.File != "" || f.Offset < untrustedOffset)
}

// natives returns the first distinct native frames that want accepts, outside the
// operating system's libraries. If the innermost has no symbol, the names further
// out say little, so places in the module stand in: they hold for one build only.
func (p picker) natives(frames []native.Frame, depth int, want func(*native.Frame) bool) []string {
	return p.nativesOrPlaces(frames, depth, false, want)
}

func (p picker) nativesOrPlaces(frames []native.Frame, depth int, stripped bool, want func(*native.Frame) bool) []string {
	var names []string
	for i := 0; i < len(frames) && len(names) < depth; i++ {
		f := &frames[i]
		if f.Kind != native.KindNative || p.ruledOut(f) != "" || inSystem(f) || !want(f) {
			continue
		}
		switch {
		case hasSymbol(f):
			names = p.add(names, nativeName(f.Function), f)
		case f.Module != "" && f.Offset != 0 && (stripped || len(names) == 0):
			stripped = true
			names = p.add(names, placeName(f), f)
		}
	}
	return names
}

// cycle returns the methods that fill an overflowed stack, sorted, since where
// the stack ran out is chance.
func (p picker) cycle(frames []native.Frame) []string {
	counts, most := map[string]int{}, 0
	window := frames[:min(len(frames), overflowWindow)]
	for i := range window {
		if f := &window[i]; f.Function != "" && p.ruledOut(f) == "" {
			counts[f.Function] += max(f.Repeat, 1)
			most = max(most, counts[f.Function])
		}
	}
	for _, who := range [...]owner{application, library, platform} {
		var names []string
		for i := range window {
			f := &window[i]
			if n := counts[f.Function]; n > 1 && n >= most/16 && ownerOf(f) == who {
				names = p.add(names, managedName(f.Function), f)
			}
		}
		if names != nil {
			slices.Sort(names)
			return names
		}
	}
	return nil
}
