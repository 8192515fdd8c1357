from focused import FocusedSpider


class ArticleSpider(FocusedSpider):
    name = "articles"
    topic = "batteries"
    start_urls = ("http://cedar.test/",)
    max_pages = 40
    label = "unsorted"

    def parse(self, response):
        yield {"heading": response.css("h1::text").get(), "label": self.label}
