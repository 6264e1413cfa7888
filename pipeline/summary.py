"""What an operation returns: a dataclass that a notebook shows as a table."""

from html import escape


class Summary:
    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><th style="vertical-align: top">{name}</th>'
            f'<td style="text-align: left">{_as_html(value)}</td></tr>'
            for name, value in vars(self).items()
            if value is not None and not (isinstance(value, list | dict) and not value)
        )
        return f"<table><caption>{type(self).__name__}</caption>{rows}</table>"


def _as_html(value: object) -> str:
    if hasattr(value, "_repr_html_"):
        return str(value._repr_html_())
    if isinstance(value, list):
        return "".join(f"<div>{_as_html(each)}</div>" for each in value)
    if isinstance(value, dict):
        return _as_html([f"{key}: {each}" for key, each in value.items()])
    if isinstance(value, float):
        return f"{value:.4g}"
    # Jupyter would set whatever stands between two dollar signs as mathematics.
    return escape(str(value)).replace("$", "<span>$</span>")
