from dataclasses import replace


class ArticlesOnly:
    """A PageClassifier that turns down home pages and section indexes, whatever they are about."""

    def score_page(self, page, score):
        return score if page.url.endswith(".html") else 0.0


class SkipPagers:
    """A LinkScorer that leaves the later pages of a list until last."""

    def score_links(self, page, links, scores):
        return [0.0 if "?page=" in link.url else score for link, score in zip(links, scores, strict=True)]


class BareTitles:
    """An Extractor that takes the site's name off the end of a title."""

    def extract(self, page):
        return replace(page, title=page.title.rsplit(" - ", 1)[0])
