"""The layers of a network as a table, and the features of one as pictures."""

from sr.analysis.layers import Activations, LayerList
from sr.analysis.sample import Result, Sample
from sr.views.compare import change_caption, scored_images
from sr.views.figure import Figure, Gallery, Image, Table, TableRow
from sr.views.maps import feature_bar
from sr.words import abbreviated, size_text


def layers_figure(listing: LayerList) -> Figure:
    rows = []
    usual = listing.usual_choice
    for layer in listing.layers:
        shape = " × ".join(map(str, layer.shape))
        cells = layer.name, layer.kind, shape, f"{layer.parameters:,}", abbreviated(layer.macs)
        rows.append(TableRow(cells, layer.depth, {"layer": layer.name}, is_default=layer is usual))
    size = size_text((listing.window.width, listing.window.height))
    caption = (
        f"The layers stand in running order, with those inside a block indented. For an input of {size} pixels, the "
        f"whole network does {abbreviated(listing.macs)} multiply-adds. It has {listing.parameters:,} parameters, "
        "counting those of any layers that do not run and so are not listed."
    )
    return Figure(
        "layers",
        f"The layers of {listing.description.label}",
        [Table(["Layer", "Kind", "Output", "Parameters", "Multiply-adds"], rows)],
        caption,
        [listing.description],
        hint="Click a layer to see its features.",
    )


def activations_figure(activations: Activations) -> Figure:
    images = [
        Image.painted(f"Feature {number + 1}", plane, feature_bar(plane))
        for number, plane in activations.channels.items()
    ]
    if images:
        caption = (
            f"Of the {activations.count} features (channels) that the layer gives, these {len(images)} vary most here. "
            "Each has a grey scale of its own."
        )
    else:
        caption = "This layer's output is not laid out like a picture, so there is nothing to show."
    return Figure(
        "features",
        f"The most active features of {activations.layer}, in {activations.description.label}",
        [Gallery(images, 4)] if images else [],
        caption,
        [activations.description],
    )


def skipped_figure(sample: Sample, intact: Result, skipped: Result) -> Figure:
    """Show the result with one block switched off, beside the intact one."""
    pictures = {intact.label: intact.pixels, skipped.label: skipped.pixels}
    if sample.truth is None:
        images = [Image(label, pixels) for label, pixels in pictures.items()]
    else:
        images = scored_images(pictures, sample.truth)
    cost = change_caption(sample, intact.pixels, skipped.pixels)
    return Figure(
        "skipped",
        skipped.label,
        [Gallery(images, 2)],
        f"The block passes its input on, and nothing is retrained. {cost}",
        [intact.description, skipped.description],
    )
