package mediatype

import (
	"cmp"
	"path"
	"strings"

	"github.com/gabriel-vasile/mimetype"
)

// byExtension takes the place of [mime.TypeByExtension], which reads the machine's own tables.
var byExtension = map[string]string{
	".avif": "image/avif",
	".bmp":  "image/bmp",
	".css":  "text/css",
	".csv":  "text/csv",
	".doc":  "application/msword",
	".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
	".epub": "application/epub+zip",
	".flac": "audio/flac",
	".gif":  "image/gif",
	".gz":   "application/gzip",
	".heic": "image/heic",
	".htm":  "text/html",
	".html": "text/html",
	".jpeg": "image/jpeg",
	".jpg":  "image/jpeg",
	".js":   "text/javascript",
	".json": "application/json",
	".m4a":  "audio/mp4",
	".md":   "text/markdown",
	".mov":  "video/quicktime",
	".mp3":  "audio/mpeg",
	".mp4":  "video/mp4",
	".odp":  "application/vnd.oasis.opendocument.presentation",
	".ods":  "application/vnd.oasis.opendocument.spreadsheet",
	".odt":  "application/vnd.oasis.opendocument.text",
	".ogg":  "audio/ogg",
	".pdf":  "application/pdf",
	".png":  "image/png",
	".ppt":  "application/vnd.ms-powerpoint",
	".pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
	".ps":   "application/postscript",
	".rtf":  "application/rtf",
	".srt":  "application/x-subrip",
	".svg":  "image/svg+xml",
	".tar":  "application/x-tar",
	".tif":  "image/tiff",
	".tiff": "image/tiff",
	".tsv":  "text/tab-separated-values",
	".txt":  text,
	".vtt":  "text/vtt",
	".wav":  "audio/wav",
	".webm": "video/webm",
	".webp": "image/webp",
	".xls":  "application/vnd.ms-excel",
	".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
	".xml":  "text/xml",
	".yaml": "application/yaml",
	".yml":  "application/yaml",
	".zip":  zip,
}

// Of returns the type to show for a file, without parameters: that of its name's extension, or else the detected one.
func Of(name, detected string) string {
	return cmp.Or(byExtension[strings.ToLower(path.Ext(name))], detected, unknown)
}

// Extension returns the usual extension of a type, with its dot, or "" if it has none.
func Extension(mediaType string) string {
	known := mimetype.Lookup(mediaType)
	if known != nil {
		return known.Extension()
	}
	first := ""
	for extension, candidate := range byExtension {
		if candidate == mediaType && (first == "" || extension < first) {
			first = extension
		}
	}
	return first
}
