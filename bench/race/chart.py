"""Each contestant's time over fusec's, as dots on a logarithmic axis."""

import math

PEERS = {
    "eager": ("PyTorch eager", "#d98324"),
    "inductor": ("torch.compile", "#3b82c4"),
    "xla": ("XLA", "#3a9d5d"),
}
LEFT, TOP, ROW, PER_DOUBLING, DOUBLINGS = 210, 62, 22, 64, 7


def chart(rows: dict[str, dict[str, float]]) -> str:
    bottom, width = TOP + ROW * len(rows), LEFT + PER_DOUBLING * DOUBLINGS + 30
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 30}" '
        'font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="20" font-weight="bold">Measured time on a CPU, as a multiple of '
        "fusec's</text>",
    ]
    for i, (label, colour) in enumerate(PEERS.values()):
        parts.append(f'<circle cx="{LEFT + 130 * i}" cy="40" r="5" fill="{colour}"/>')
        parts.append(f'<text x="{LEFT + 130 * i + 10}" y="44">{label}</text>')
    for doubling in range(DOUBLINGS + 1):
        x, colour = LEFT + PER_DOUBLING * doubling, "#ddd" if doubling else "#222"
        parts.append(f'<path d="M{x} {TOP - 8}V{bottom}" stroke="{colour}"/>')
        parts.append(f'<text x="{x}" y="{bottom + 18}" text-anchor="middle">{2**doubling}x</text>')
    for i, (name, seconds) in enumerate(rows.items()):
        y = TOP + ROW * i + 6
        parts.append(f'<text x="12" y="{y + 4}">{name}</text>')
        for peer, (_, colour) in PEERS.items():
            doublings = min(DOUBLINGS + 0.3, max(-1, math.log2(seconds[peer] / seconds["fusec"])))
            x_of_peer = LEFT + PER_DOUBLING * doublings
            parts.append(
                f'<circle cx="{x_of_peer:.1f}" cy="{y}" r="5" fill="{colour}" opacity=".85"/>'
            )
    return "\n".join([*parts, "</svg>\n"])
