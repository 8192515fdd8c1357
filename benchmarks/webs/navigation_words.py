"""Names of sections, as "English/Chinese"; the English one also yields the path segment.

None names a wanted kind. The pools overlap, so a name is a hint about what lies below and never proof.
"""

SECTIONS = {
    "courses": "Study/培养|Academics/学术|Catalogue/目录|Undergraduate/本科|Offerings/开设一览|Resources/资源",
    "staff": "Directory/名录|Who we are/我们|Organisation/机构|Academics/学术|Community/社区|Teams/团队",
    "recipes": "At home/居家|Collections/合集|Ideas/灵感|Weekend/周末|Library/文库|Resources/资源",
    "news": "News/新闻|Updates/动态|Archive/存档|Stories/故事|Media/媒体|Ideas/灵感|Academics/学术",
    "events": "Events/活动|Calendar/日程|Visit/来访|Weekend/周末|Community/社区|Offerings/开设一览",
    "galleries": "Gallery/图库|Media/媒体|Collections/合集|Archive/存档|Catalogue/目录",
    "policies": "Policies/制度|Governance/治理|Documents/文件|Resources/资源|Library/文库|Study/培养",
    "forums": "Forum/论坛|Community/社区|Boards/版块|Exchange/交流|At home/居家|Undergraduate/本科",
    "about": "About/概况|Who we are/我们|Organisation/机构|Visit/来访|Directory/名录|Teams/团队",
}

# Landing pages that gather sections of any kind.
HUBS = "Explore/发现|Information/信息|Services/服务|Browse/浏览|Quick links/快速通道|Overview/总览"

# The lowest level of a tree.
BRANCHES = "Current/当前|Earlier/往期|General/综合|Selected/精选|Other/其他|Full list/全部"

SERVICE = "Contact/联系方式|Privacy/隐私声明|Accessibility/无障碍说明|Terms/使用条款"
