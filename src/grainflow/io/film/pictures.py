"""The pictures of a video, a TIFF stack or a series of images, one at a time."""

import io
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import av
import cv2
import numpy as np
import tifffile
from av.error import FFmpegError
from PIL import Image

from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.listing import STACKS, VIDEOS
from grainflow.io.numbering import in_time

MAX_PICTURES, MAX_PIXELS = 200_000, 70_000_000
_CONTAINERS = "mov,avi,matroska,mpeg,mpegts,asf,cine"
"""FFmpeg also opens playlists, which would have it read other files and addresses."""

_MISSING_AT_END = 2
"""Pictures by which a sound video may fall short of the length that it states."""

# It would print what our own errors say.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Pictures:
    name: str
    counts: np.ndarray
    """Of each picture, since the first. A number that file names skip leaves its gap."""

    take: Callable[[Iterable[int]], Iterator[np.ndarray]]
    """The pictures with these rising indices, as arrays of any depth."""

    notes: tuple[str, ...] = ()
    even: bool = True
    """Whether the `counts` can be times."""

    def __len__(self) -> int:
        return len(self.counts)


def pictures_of(files: list[File], name: str, colour: bool = False) -> Pictures:
    """In grey, or with `colour` in red, green and blue on a last axis, if they have those."""
    first = files[0]
    if files[1:]:
        _refuse_too_many(len(files), name)
        return _series(files, name, colour)
    if first.suffix in VIDEOS:
        return Pictures(name, np.arange(_count_video(first)), partial(_from_video, first, colour))
    if first.suffix in STACKS:
        with _open_stack(first, colour) as (count, _):
            return Pictures(name, np.arange(count), partial(_from_stack, first, colour))
    return _series(files, name, colour)


def _series(files: list[File], name: str, colour: bool) -> Pictures:
    files, numbers, counts, even = in_time(files)
    shown, notes = ", ".join(f"{number:g}" for number in numbers[:4]), []
    if missing := int(counts[-1]) + 1 - len(files):
        notes.append(f"The numbering skips {missing} pictures, which leave gaps in time.")
    if files[1:] and np.diff(numbers).min() > 1:
        notes.append(
            f"The pictures are numbered {shown}, and are taken to follow one another at "
            "--frame-rate. If the camera took others between them, give the rate of these."
        )
    return Pictures(
        name,
        counts,
        lambda wanted: (_from_image(files[i], colour) for i in wanted),
        (*notes,),
        even,
    )


def _from_image(file: File, colour: bool) -> np.ndarray:
    if file.suffix in STACKS:
        with _open_stack(file, colour) as (count, page):
            if count > 1:
                raise InputError(f"{file} is a whole stack. Name one stack, or join them into one.")
            return page(0)
    try:
        with Image.open(io.BytesIO(data := file.data())) as image:
            _refuse_too_large(image.width * image.height, file)
            image.verify()  # OpenCV would print its own complaint
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise _damaged(file) from error
    # Pillow would keep only 8 bits of a colour.
    how = cv2.IMREAD_ANYDEPTH | (cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE)
    picture = cv2.imdecode(np.frombuffer(data, np.uint8), how)
    if picture is None:
        raise _damaged(file)
    return picture[..., ::-1] if colour else picture


def _from_stack(file: File, colour: bool, wanted: Iterable[int]) -> Iterator[np.ndarray]:
    with _open_stack(file, colour) as (_, page):
        yield from map(page, wanted)


@contextmanager
def _open_stack(file: File, colour: bool) -> Iterator[tuple[int, Callable[[int], np.ndarray]]]:
    """The number of pictures, and what reads one."""
    with file.open_stream() as stream:
        try:
            stack = tifffile.TiffFile(stream, name=file.name)
            first, count = stack.pages.first, len(stack.pages)
            promised = (stack.imagej_metadata or {}).get("images", count)
            stream.seek(stack.pages.next_page_offset)
            whole = not any(stream.read(stack.tiff.offsetsize) or b"\1")  # the list of pages ends
        except Exception as error:  # tifffile and its codecs raise many kinds
            raise _damaged(file) from error
        if not whole:
            raise _damaged(file)
        _refuse_too_many(promised, file)
        _refuse_too_large(first.imagewidth * first.imagelength, file)

        def page(index: int) -> np.ndarray:
            try:
                if promised > count:  # over 4 GB, ImageJ lists one page, and the rest follow it
                    start = first.dataoffsets[0] + index * first.nbytes
                    kind = stack.byteorder + np.dtype(first.dtype).char
                    picture = stack.filehandle.read_array(kind, first.size, start)
                else:
                    picture = stack.pages[index].asarray()
                picture = picture.reshape(first.shape)
            except Exception as error:
                raise _damaged(file) from error
            if first.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
                return picture.max() - picture.astype(np.float32)
            if first.photometric == tifffile.PHOTOMETRIC.PALETTE and first.colormap is not None:
                palette = first.colormap.T if colour else first.colormap.mean(0, dtype=np.float32)
                return palette[picture.astype(int)]
            if "S" in first.axes:
                colours = np.moveaxis(picture, first.axes.index("S"), 0)
                colours = colours[: len(colours) - len(first.extrasamples)]
                if colour and len(colours) == len("RGB"):
                    return np.moveaxis(colours, 0, -1)
                return colours.mean(0, dtype=np.float32)
            return picture

        yield max(count, promised), page


@contextmanager
def _open_video(file: File) -> Iterator[tuple[Any, Any]]:
    with file.open_stream() as stream:
        try:
            with av.open(stream, "r", options={"format_whitelist": _CONTAINERS}) as container:
                if not container.streams.video:
                    raise _damaged(file)
                yield container, container.streams.video[0]
        except (FFmpegError, OSError) as error:
            raise _damaged(file) from error


def _count_video(file: File) -> int:
    """Without decoding it, so that a film that is cut off or too long is refused at once."""
    with _open_video(file) as (container, video):
        _refuse_too_many(video.frames, file)
        _refuse_too_large(video.codec_context.width * video.codec_context.height, file)
        if (shape := video.sample_aspect_ratio) and shape != 1:
            raise InputError(f"{file} has pixels that are not square. Export it with square ones.")
        count, packets, times = 0, 0, []
        for packet in container.demux(video):
            if packet.is_corrupt:
                raise _damaged(file)
            packets += packet.size > 0
            count += packet.size > 0 and not packet.is_discard
            times += [float(packet.dts * video.time_base)] if packet.dts is not None else []
            _refuse_too_many(count, file)
        stated = video.frames
        if not stated and container.duration and len(container.streams) == 1:
            stated = container.duration / av.time_base * (video.average_rate or 0)
        spanned = np.ptp(times or [0]) * (video.average_rate or 0) + 1  # a camera may skip some
        if max(packets, spanned) + _MISSING_AT_END < stated:
            raise _damaged(file)
        return count


def _from_video(file: File, colour: bool, wanted: Iterable[int]) -> Iterator[np.ndarray]:
    with _open_video(file) as (container, video):
        video.codec_context.thread_type = "AUTO"
        frames = enumerate(container.decode(video))
        for index in wanted:
            frame = next((frame for number, frame in frames if number == index), None)
            if frame is None or frame.is_corrupt:
                raise _damaged(file)
            if frame.interlaced_frame:
                raise InputError(f"{file} is interlaced. Export it with one picture to a field.")
            deep = frame.format.components[0].bits > 8
            shallow, full = ("rgb24", "rgb48le") if colour else ("gray", "gray16le")
            picture = frame.to_ndarray(format=full if deep else shallow)
            yield np.rot90(picture, round(frame.rotation / 90))  # as a player shows it


def _damaged(file: File) -> InputError:
    return InputError(f"{file} is cut off, damaged or not a film. Copy or export it again.")


def _refuse_too_many(count: int, name: object) -> None:
    if count > MAX_PICTURES:
        raise InputError(
            f"{name} has more than {MAX_PICTURES:,} pictures, which is the limit. Cut it shorter."
        )


def _refuse_too_large(pixels: int, name: object) -> None:
    if pixels > MAX_PIXELS:
        raise InputError(
            f"{name} has pictures of {pixels:,} pixels, and the limit is {MAX_PIXELS:,}. "
            "Crop or shrink them."
        )
