package symbols

import (
	"archive/zip"
	"bufio"
	"io"
	"slices"
	"strconv"
	"strings"
)

// firstRelease is the lowest N for which Java looks in META-INF/versions/N.
const firstRelease = 8

// releaseOf returns the N of a member under META-INF/versions/N, or 0 if that is no release.
func releaseOf(member string) (release int, versioned bool) {
	rest, versioned := strings.CutPrefix(member, "META-INF/versions/")
	number, _, _ := strings.Cut(rest, "/")
	release, _ = strconv.Atoi(number)
	if !versioned || release < firstRelease {
		return 0, versioned
	}
	return release, true
}

// isMultiRelease reports whether the main section of a jar's manifest, which
// ends at the first empty line, has "Multi-Release: true".
func isMultiRelease(jar *zip.Reader) bool {
	i := slices.IndexFunc(jar.File, func(f *zip.File) bool { return strings.EqualFold(f.Name, "META-INF/MANIFEST.MF") })
	if i < 0 {
		return false
	}
	manifest, err := jar.File[i].Open()
	if err != nil {
		return false
	}
	defer manifest.Close()
	for lines := bufio.NewScanner(io.LimitReader(manifest, maxClassSize)); lines.Scan() && lines.Text() != ""; {
		if strings.EqualFold(lines.Text(), "Multi-Release: true") {
			return true
		}
	}
	return false
}

// loadable leaves out the builds in a multi-release jar that the given release of Java would not load.
func loadable(builds []*class, release int) []*class {
	if release == 0 {
		return builds
	}
	// Java 8 knows nothing of such jars.
	if release <= 8 {
		release = 0
	}
	return slices.DeleteFunc(slices.Clone(builds), func(c *class) bool {
		return c.release > release || slices.ContainsFunc(builds, func(other *class) bool {
			return other.archive == c.archive && other.archive != "" && other.release > c.release && other.release <= release
		})
	})
}
