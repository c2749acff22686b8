"""Read the layouts in which sets of pictures are published: which are the truths, and which file goes with each."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from sr.analysis.likeness import shows_the_same
from sr.errors import PictureError
from sr.files import origin_of, pictures_in, read_header
from sr.files.formats import FOREIGN_SUFFIXES

COPIES = "small or other copies"  # one of the reasons for which `truths_in` passes a picture over

# What a name gains in each layout: 0801x4, img_001_SRF_4_LR, Canon_001_LR4, baby_HR.
_LAYOUT_ENDING = re.compile(r"(?i)(_SRF_\d.*|[_-](?:HR|GT|L[RQ]\d?|bicubic)|(?<=.)[_-]?x\d)$")
_TRUTH_MARK = re.compile(r"(?i)(?:^|[/_ -])(?:HR|GT(?:mod\d+)?)(?:$|[/_ -])")
_SMALL_MARK = re.compile(r"(?i)(?:^|[/_ -])L[RQ](?:bic|blur|x?\d|$|[/_ -])|(?:^|/)(?:x\d|low)/")
_SMALL_FOLDER = re.compile(r"[/_]L[RQ](?:_?bic\w*|_\w+|[xX]?\d)?(?:/[xX]\d)?$")

_ENDING_START = re.compile(r"[\W_]|x\d|$")
# `_2`, ` (2)` and `_2_out` number another picture of a series. `_4x` is a scale, and `_5000` may be a training step.
_SERIAL_NUMBER = re.compile(r"[\W_]+\d{1,2}(?!\d|x(?!\d))")
_USUAL_ENDING = re.compile(r"(?i)[_-](?:out|output|result|upscaled|SR|L[RQ]\d?|bicubic)")

# The words of a folder's name that say what its pictures are for, and not which set they are from.
_ROLE_WORD = re.compile(
    r"(?:h[rq]|gt|l[rq]|sr)(?:mod\d+|bic|bicubic|blur)?(?:x?\d)?|x\d|\d+x|bicubic|big|large|full|high|small|tiny|low"
    r"|res|(?:original|truth|target|input|output|result|image)s?"
)
_BENCHMARK_SETS = {
    "set5": "set5",
    "set14": "set14",
    "b100": "bsd100",
    "bsd100": "bsd100",
    "bsds100": "bsd100",
    "urban100": "urban100",
    "manga109": "manga109",
}


def truths_in(folder: Path, scale: int) -> tuple[list[Path], dict[str, list[Path]]]:
    """Return the true pictures under `folder`, and the pictures that are passed over, grouped by the reason."""
    paths = list(pictures_in(folder)) if folder.is_dir() else []
    if not paths:
        raise PictureError(f"{folder}: not a folder with pictures in it")
    originals = without_own_results(paths)
    truths: set[Path] = set()
    for versions in _group_by_base_name(originals).values():
        truths.update(_select_truths(versions, folder, scale))
    if not truths or _SMALL_FOLDER.search(folder.resolve().as_posix()):
        raise PictureError(f"{folder}: by their names these are all small copies; give the folder of true pictures")
    passed_over = {
        COPIES: [path for path in originals if path not in truths],
        "SR Lab's own results": sorted(set(paths) - set(originals)),
        "in unreadable formats": list(pictures_in(folder, FOREIGN_SUFFIXES)),
    }
    in_order = [path for path in paths if path in truths]
    return in_order, {reason: group for reason, group in passed_over.items() if group}


def without_own_results(paths: Sequence[Path]) -> list[Path]:
    """Leave out the pictures that SR Lab made, unless there are no others."""
    return [path for path in paths if not origin_of(path)] or list(paths)


def _select_truths(versions: list[Path], folder: Path, scale: int) -> list[Path]:
    """Of pictures that share a base name, return those that are not copies of another."""
    marked = [path for path in versions if _is_marked_as_truth(path, folder)]
    if marked:
        return _prefer(marked, lambda path: _names_scale(path, folder, scale))
    versions = [path for path in versions if not _is_marked_as_small(path, folder)]
    versions = _prefer(versions, lambda path: not _LAYOUT_ENDING.search(path.stem))
    if len(versions) < 2:
        return versions
    sizes = {}
    for path in versions:
        with suppress(PictureError):  # the caller reports an unreadable file when it comes to read it
            sizes[path] = read_header(path).size
    shrunk_sizes = {(width // factor, height // factor) for width, height in sizes.values() for factor in range(2, 9)}
    return [path for path in versions if sizes.get(path) not in shrunk_sizes]


def confirm_copies(suspects: Sequence[Path], truths: Sequence[Path], folder: Path) -> list[Path]:
    """Of the pictures that `truths_in` took for copies, return those that really are.

    Names can mislead outside a published set: `IMG_7-LR.jpg` may be from Lightroom, and `cell_x4.tif` from a ×4
    objective. They are trusted only where the folder has a pair that is marked on both sides, such as HR and LR.
    """
    truths_by_name = _group_by_base_name(truths)
    marked_names = {_base_name(path) for path in truths if _is_marked_as_truth(path, folder)}
    trust_names = any(_is_marked_as_small(path, folder) and _base_name(path) in marked_names for path in suspects)

    def is_copy(path: Path) -> bool:
        if trust_names and _is_marked_as_small(path, folder):
            return True
        return any(shows_the_same(path, truth) for truth in truths_by_name.get(_base_name(path), []))

    with ThreadPoolExecutor(4) as readers:
        verdicts = list(readers.map(is_copy, suspects))
    return [path for path, verdict in zip(suspects, verdicts, strict=True) if verdict]


def partners(truths: Sequence[Path], root: Path, folder: Path, scale: int, small: bool) -> list[Path]:
    """For each truth under `root`, find the file in `folder` that has its name, perhaps with an ending such as `_out`.

    Where there are several, `small` says whether to take or to avoid the one that is marked as a small copy. A file
    that is named as another picture of a series, or that lies in another set's folder, is never taken.
    """
    truth_files = {truth.resolve() for truth in truths}
    paths = _prefer(list(pictures_in(folder)), lambda path: path.resolve() not in truth_files)
    files_by_name = _group_by_truth_name(paths, truths)
    places = {path.parent for path in paths}
    other_sets = {place: _other_sets_folders(place, root, places, folder) for place in {t.parent for t in truths}}

    truth_of: dict[Path, Path] = {}
    for truth in truths:
        named = sorted({*files_by_name[truth.stem], *files_by_name[_base_name(truth)]})
        candidates = [path for path in named if path.parent not in other_sets[truth.parent]]
        if named and not candidates:
            raise PictureError(
                f"{folder}: no picture for {truth.relative_to(root).as_posix()}, as "
                f"{named[0].relative_to(folder).as_posix()} is in another set's folder; "
                "if the two do belong together, give their own folders"
            )
        candidates = _best_candidates(candidates, truth, root, folder, scale, small)
        if len(candidates) > 1:
            names = ", ".join(_relative_name(path, folder) for path in candidates[:3])
            raise PictureError(f"{folder}: several pictures ({names}) for {truth.name}")
        if not candidates or candidates[0] in truth_of:
            raise PictureError(f"{folder}: no picture for {truth.name}")
        truth_of[candidates[0]] = truth
    _check_endings(truth_of, folder, scale)
    return list(truth_of)


def _group_by_truth_name(paths: Iterable[Path], truths: Sequence[Path]) -> dict[str, list[Path]]:
    """Group files under the name or base name of a truth. A file belongs to the longest name that it begins with."""
    groups: dict[str, list[Path]] = {name: [] for truth in truths for name in (truth.stem, _base_name(truth))}
    for path in paths:
        prefixes = [path.stem[: match.start()] for match in _ENDING_START.finditer(path.stem)]
        names = [prefix for prefix in prefixes if prefix in groups]
        if not names:
            continue
        ending = path.stem.removeprefix(names[-1])
        if not _TRUTH_MARK.fullmatch(ending) and not _SERIAL_NUMBER.match(ending):
            groups[names[-1]].append(path)
    return groups


def _best_candidates(paths: list[Path], truth: Path, root: Path, folder: Path, scale: int, small: bool) -> list[Path]:
    """Narrow down the files that have a truth's name, by each thing that their paths tell."""
    paths = _prefer(paths, lambda path: _is_marked_as_small(path, folder) == small)
    paths = _prefer(paths, lambda path: path.parent.relative_to(folder) == truth.parent.relative_to(root))
    if small:
        paths = _prefer(paths, lambda path: _names_scale(path, folder, scale))
    return _prefer(paths, lambda path: path.stem == truth.stem)


def _check_endings(truth_of: dict[Path, Path], folder: Path, scale: int) -> None:
    """Refuse a file with an unusual ending that the others lack.

    A tool gives all its results one ending, so a lone `cat_black.png` is another picture, and no result for `cat.png`.
    """
    endings = {}
    for path, truth in truth_of.items():
        name = truth.stem if path.stem.startswith(truth.stem) else _base_name(truth)
        endings[path] = path.stem.removeprefix(name)
    counts = Counter(endings.values())
    for path, ending in sorted(endings.items(), key=lambda item: counts[item[1]]):
        is_usual = ending in ("", f"_x{scale}", f"-x{scale}") or _USUAL_ENDING.fullmatch(ending)
        if not is_usual and counts[ending] < len(endings):
            raise PictureError(
                f"{folder}: no picture for {truth_of[path].name}; {path.name} is taken for another picture, "
                f"as the other names do not all end in {ending}"
            )


def _other_sets_folders(truth_place: Path, root: Path, places: set[Path], folder: Path) -> set[Path]:
    """Of the `places` under `folder`, return those that hold another set than `truth_place` under `root` does."""
    subfolder_words = _set_words(truth_place.relative_to(root).as_posix())
    root_words = _set_words(set_name(root))
    folder_words = _set_words(set_name(folder))
    words_of = {place: _set_words(place.relative_to(folder).as_posix()) for place in places}
    # The name of `root` may be anything. It counts as a set's name only if a subfolder of `folder` has it too.
    wanted_words = subfolder_words
    if not wanted_words and any(root_words <= words for words in words_of.values()):
        wanted_words = root_words
    truth_benchmark = _benchmark_of(truth_place)

    others = set()
    for place, words in words_of.items():
        lacks_our_name = not wanted_words <= words | folder_words
        has_another_name = not words <= subfolder_words | root_words
        is_another_benchmark = truth_benchmark and _benchmark_of(place) not in (None, truth_benchmark)
        if (lacks_our_name and has_another_name) or is_another_benchmark:
            others.add(place)
    return others


def _set_words(folders: str) -> set[str]:
    """Return the words in the names of folders that can tell one set from another."""
    words = re.findall(r"[^\W_]+", folders.lower())
    return {_BENCHMARK_SETS.get(word, word) for word in words if not _ROLE_WORD.fullmatch(word)}


def _benchmark_of(place: Path) -> str | None:
    """Return the well-known set that the innermost such folder of a path is named after."""
    for part in reversed(place.resolve().parts):
        if part.lower() in _BENCHMARK_SETS:
            return _BENCHMARK_SETS[part.lower()]
    return None


def set_name(folder: Path) -> str:
    """Return the name of the set in a folder: `Set5` for both `Set5` and `Set5/HR`."""
    folder = folder.resolve()
    return folder.parent.name if _TRUTH_MARK.fullmatch(folder.name) else folder.name


def _prefer(paths: list[Path], test: Callable[[Path], bool]) -> list[Path]:
    """Return the paths that pass the test, or all of them if none does."""
    return [path for path in paths if test(path)] or paths


def _group_by_base_name(paths: Iterable[Path]) -> dict[str, list[Path]]:
    groups = defaultdict(list)
    for path in paths:
        groups[_base_name(path)].append(path)
    return groups


def _base_name(path: Path) -> str:
    """Return a picture's name without the ending that its layout adds: `0801` for `0801x4.png`."""
    return _LAYOUT_ENDING.sub("", path.stem)


def _relative_name(path: Path, folder: Path) -> str:
    return path.relative_to(folder).with_suffix("").as_posix()


def _is_marked_as_truth(path: Path, folder: Path) -> bool:
    return bool(_TRUTH_MARK.search(_relative_name(path, folder))) and not _SMALL_MARK.search(path.stem)


def _is_marked_as_small(path: Path, folder: Path) -> bool:
    return bool(_SMALL_MARK.search(_relative_name(path, folder)))


def _names_scale(path: Path, folder: Path, scale: int) -> bool:
    """Tell whether a picture's path says that it is for this scale, as `X4/a.png` and `a_SRF_4_LR.png` do for 4."""
    return bool(re.search(rf"(?i)(?:x|SRF_|LR|^|/){scale}(?:$|[/_])", _relative_name(path, folder)))


def published_cuts(width: int, height: int) -> list[tuple[int, int]]:
    """List the sizes that a truth may have had when it was shrunk. Published sets first cut it to a round multiple."""
    return [(width - width % modulus, height - height % modulus) for modulus in (1, 8, 12, 16, 24, 32)]
