"""Decompression with a size limit, which guards against compression bombs."""

import zipfile
from collections.abc import Callable

import brotli  # type: ignore[import-untyped]
import zstandard
from isal import isal_zlib

# Above the 50 MB that the sitemap protocol allows.
MAX_BODY_BYTES = 64 * 2**20
MAX_UNPACKED_BYTES = 4 * MAX_BODY_BYTES
# zipfile puts no limit on what the other methods give at a time.
ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
TOO_LARGE = f"body is over {MAX_BODY_BYTES >> 20} MB"
GZIP_MAGIC = b"\x1f\x8b"
ACCEPT_ENCODING = "gzip, br, zstd"
_DAMAGED = "compressed body is damaged"
_CUT_SHORT = "compressed body is cut short"
_GZIP_OR_ZLIB, _RAW_DEFLATE = 47, -15
_MAX_ENCODINGS = 5
_MAX_FRAMES = 10_000
# zstandard takes no limit on its output. This much input gives 32 MB at most.
_ZSTD_STEP = 1024


class TooLarge(ValueError):
    pass


def decode_body(body: bytes, content_encoding: str) -> bytes:
    """Undoes each Content-Encoding, or raises ValueError.

    As in a browser, a name that is no encoding, such as `utf-8`, is ignored.
    """
    names = (name.strip().removeprefix("x-") for name in content_encoding.lower().split(","))
    decoders = [_DECODERS[name] for name in names if name in _DECODERS]
    if len(decoders) > _MAX_ENCODINGS:
        raise ValueError(f"body is compressed more than {_MAX_ENCODINGS} times")
    for decode in reversed(decoders):
        body = body and decode(body)
    return body


def inflate(compressed: bytes, window_bits: int = _GZIP_OR_ZLIB) -> bytes:
    """Raises ValueError for a stream that is damaged, cut short or too large."""
    chunks: list[bytes] = []
    remaining = MAX_BODY_BYTES + 1
    while not chunks or compressed.startswith(GZIP_MAGIC):
        stream = isal_zlib.decompressobj(window_bits)
        try:
            chunks.append(stream.decompress(compressed, remaining))
        except isal_zlib.error:  # type: ignore[misc]  # mistyped in its stubs
            raise ValueError(_DAMAGED) from None
        remaining -= len(chunks[-1])
        if remaining <= 0 or len(chunks) > _MAX_FRAMES:
            raise TooLarge(TOO_LARGE)
        if not stream.eof:
            raise ValueError(_CUT_SHORT)
        compressed = stream.unused_data
    return b"".join(chunks)


def _decode_gzip(body: bytes) -> bytes:
    """Servers and archiving tools leave the label on a body that is plain."""
    return inflate(body) if body.startswith(GZIP_MAGIC) else body


def _decode_deflate(body: bytes) -> bytes:
    """Some servers leave out the zlib header (RFC 1950) that the standard asks for."""
    has_header = body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0
    return (
        inflate(body) if has_header or body.startswith(GZIP_MAGIC) else inflate(body, _RAW_DEFLATE)
    )


def _decode_brotli(body: bytes) -> bytes:
    stream = brotli.Decompressor()
    try:
        plain: bytes = stream.process(body, output_buffer_limit=MAX_BODY_BYTES + 1)
    except brotli.error:
        raise ValueError(_DAMAGED) from None
    if len(plain) > MAX_BODY_BYTES:
        raise TooLarge(TOO_LARGE)
    if not stream.is_finished():
        raise ValueError(_CUT_SHORT)
    return plain


def _decode_zstd(body: bytes) -> bytes:
    decompressor = zstandard.ZstdDecompressor()
    chunks: list[bytes] = []
    position = size = 0
    for _ in range(_MAX_FRAMES):
        frame = decompressor.decompressobj()
        while not frame.eof:
            if not (step := body[position : position + _ZSTD_STEP]):
                raise ValueError(_CUT_SHORT)
            try:
                chunks.append(frame.decompress(step))
            except zstandard.ZstdError:
                raise ValueError(_DAMAGED) from None
            position += len(step) - len(frame.unused_data)
            size += len(chunks[-1])
            if size > MAX_BODY_BYTES:
                raise TooLarge(TOO_LARGE)
        if position == len(body):
            return b"".join(chunks)
    raise TooLarge(TOO_LARGE)


def _refuse_compress(body: bytes) -> bytes:
    raise ValueError("body is in the compress encoding, which is not read")


_DECODERS: dict[str, Callable[[bytes], bytes]] = {
    "gzip": _decode_gzip,
    "deflate": _decode_deflate,
    "br": _decode_brotli,
    "zstd": _decode_zstd,
    "compress": _refuse_compress,
}
