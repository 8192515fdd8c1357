ADDONS = {"focused.Addon": 0}
COMMANDS_MODULE = "focused.scrapy_app.commands"
SPIDER_MODULES = ["spiders"]
ITEM_PIPELINES = {"components.DropShortPages": 15}
EXTENSIONS = {"components.CountNearMisses": 0}
LOG_LEVEL = "WARNING"
