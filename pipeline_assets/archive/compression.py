"""Decompression with a size limit, which guards against gzip bombs."""

from isal import isal_zlib

# Above the 50 MB that the sitemap protocol allows.
MAX_BODY_BYTES = 64 * 2**20
TOO_LARGE = f"body is over {MAX_BODY_BYTES >> 20} MB"
GZIP_MAGIC = b"\x1f\x8b"
_GZIP_OR_ZLIB = 47


class TooLarge(ValueError):
    pass


def decode_body(body: bytes, content_encoding: str) -> bytes:
    """Undoes a Content-Encoding, or raises ValueError. A plain body labelled gzip is accepted."""
    encoding = content_encoding.lower()
    if encoding in ("br", "zstd", "compress") and body:
        raise ValueError(f"body is in the {encoding} encoding, which is not read")
    if "gzip" in encoding:
        return inflate(body) if body.startswith(GZIP_MAGIC) else body
    return inflate(body) if body and encoding == "deflate" else body


def inflate(compressed: bytes) -> bytes:
    """Raises ValueError for a stream that is damaged, cut short or too large."""
    chunks: list[bytes] = []
    remaining = MAX_BODY_BYTES + 1
    while not chunks or compressed.startswith(GZIP_MAGIC):
        stream = isal_zlib.decompressobj(_GZIP_OR_ZLIB)
        try:
            chunks.append(stream.decompress(compressed, remaining))
        except isal_zlib.error:  # type: ignore[misc]  # mistyped in its stubs
            raise ValueError("compressed body is damaged") from None
        remaining -= len(chunks[-1])
        if remaining <= 0 or len(chunks) > 10_000:
            raise TooLarge(TOO_LARGE)
        if not stream.eof:
            raise ValueError("compressed body is cut short")
        compressed = stream.unused_data
    return b"".join(chunks)
