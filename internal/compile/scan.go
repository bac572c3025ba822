package compile

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// scan returns text without the bytes that compilers stumble on, and a mask of the same length in which comments
// and raw strings are blank, so that what looks like a directive there is one.
func scan(text string) (clean, mask string) {
	var out, shadow strings.Builder
	out.Grow(len(text))
	shadow.Grow(len(text))
	for i := 0; i < len(text); {
		rest := text[i:]
		var kept string
		var n int
		hidden := false
		switch c := rest[0]; {
		case strings.HasPrefix(rest, "//"):
			n = lineCommentLen(rest)
			kept, hidden = strings.ToValidUTF8(rest[:n], "?"), true
		case strings.HasPrefix(rest, "/*"):
			n = through(rest, 2, "*/")
			kept, hidden = strings.ToValidUTF8(rest[:n], "?"), true
		case strings.HasPrefix(rest, "\\\n"):
			kept, n, hidden = rest[:2], 2, true
		case c == '"' && i > 0 && text[i-1] == 'R' && rawOpening.MatchString(rest):
			open := strings.IndexByte(rest, '(')
			n = through(rest, open, ")"+rest[1:open]+`"`)
			kept, hidden = rest[:n], true
		case c == '"' || c == '\'' && !inNumber(text[:i]):
			n = literalLen(rest)
			kept = rest[:n]
		case c >= utf8.RuneSelf:
			var r rune
			r, n = utf8.DecodeRuneInString(rest)
			kept = rest[:n]
			if r == '\u00a0' || r == '\u200b' || r == '\ufeff' { // from web pages, and from joined files
				kept = " "
			}
		default:
			if n = 1 + strings.IndexFunc(rest[1:], special); n == 0 {
				n = len(rest)
			}
			kept = rest[:n]
		}
		out.WriteString(kept)
		if hidden {
			kept = strings.Repeat(" ", len(kept))
		}
		shadow.WriteString(kept)
		i += n
	}
	return out.String(), shadow.String()
}

var rawOpening = regexp.MustCompile(`^"[^\s()\\]{0,16}\(`)

func special(r rune) bool {
	return r == '/' || r == '\\' || r == '"' || r == '\'' || r >= utf8.RuneSelf
}

// through returns the length of s up to and including the first end at or after from, or of all of s.
func through(s string, from int, end string) int {
	if at := strings.Index(s[from:], end); at >= 0 {
		return from + at + len(end)
	}
	return len(s)
}

func lineCommentLen(s string) int {
	for i := 1; i < len(s); i++ {
		if s[i] == '\n' && s[i-1] != '\\' {
			return i
		}
	}
	return len(s)
}

// literalLen measures a string or character literal. One left open, as in "#error don't", ends with its line.
func literalLen(s string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '\n':
			return i
		case s[0]:
			return i + 1
		}
	}
	return len(s)
}

// inNumber reports whether an apostrophe after before separates digits, as in 1'000.
func inNumber(before string) bool {
	start := len(before)
	for start > 0 && len(before)-start < 8 && strings.IndexByte("0123456789abcdefABCDEFxX", before[start-1]) >= 0 {
		start--
	}
	return start < len(before) && !strings.HasSuffix(before, "u8") && !strings.HasSuffix(before, "case")
}

// The directives that name files, as they appear in a mask.
var (
	fileOperand     = `("[^"\n]+"|<[^>\n]+>)`
	includePattern  = regexp.MustCompile(`^\s*#\s*include\s*` + fileOperand)
	hasPattern      = regexp.MustCompile(`__has_include\s*\(\s*` + fileOperand)
	computedPattern = regexp.MustCompile(`^\s*#\s*include\s+[A-Za-z_]|__has_include\s*\(\s*[A-Za-z_]`)
	fallbackPattern = regexp.MustCompile(`^\s*#\s*define\s+__has_include\b`) // for compilers that lack it
	definePattern   = regexp.MustCompile(`^\s*#\s*define\s+\w+\s+(\S+)\s*$`)
)
