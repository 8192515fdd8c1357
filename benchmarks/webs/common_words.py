"""Words and sentences that say nothing about a page's subject or kind."""

COMMON = {
    "en": {
        "place": """Leeds|Oslo|Denver|Lyon|Perth|Osaka|Toronto|Porto|Nairobi|Austin|Glasgow|Turin|Dublin|Gdansk
            Auckland|Seattle|Bristol|Malmo|Ottawa|Valencia""",
        "month": "January|February|March|April|May|June|July|August|September|October|November|December",
        "day": "Monday|Tuesday|Wednesday|Thursday|Friday|Saturday",
        "group": """readers|visitors|volunteers|residents|organisers|newcomers|members|observers|local partners
            regulars|reviewers|families""",
        "quality": "useful|surprising|modest|clear|uneven|promising|familiar|difficult|steady|popular|unusual|simple",
        "matter": """the budget|the timetable|the next step|the wording|the overall plan|the first draft|the feedback
            the long wait|the new layout|the final choice|the earlier version|the paperwork""",
        "filler": """
            Several {group} from {place} wrote in during {month} to ask about {matter}.
            This page was checked on a {day} in {month}, after {n} comments from {group}.
            Most {group} found {matter} {quality}, although a few in {place} disagreed.
            More will be known in {month}, once {group} have had {n} days to consider {matter}.
            It is too early to say whether {matter} will seem as {quality} by {month}.
            Questions about {matter} are usually answered by {day}, or within {n} days in {month}.
            As in {place} last {month}, opinion among {group} was divided over {matter}.
            About {n} {group} have already asked for a copy of {matter} under reference {code}.
            Nobody in {place} expected {matter} to prove so {quality} for {group}.
            A shorter note on {matter} went out to {n} {group} on {day}.
            Some details may change before {month}, so {group} should look again at {matter}.
            We are grateful to the {group} in {place} whose {quality} remarks shaped {matter}.""",
        "vague": "read more|details|continue|view|more|see this page|open",
        "home": "Home",
        "next": "Next",
        "related": "Related|See also|More to read",
        "latest": "Latest|Recently updated|Featured",
        "partners": "Elsewhere|Links|Partner sites",
        "service": "About us|Contact|Privacy|Terms of use",
        "site": "Post|Digest|Observer|Online|Review|Bulletin",
    },
    "zh": {
        "place": "北京|上海|广州|成都|武汉|西安|南京|杭州|合肥|长沙|青岛|厦门|昆明|沈阳|兰州|宁波|福州|郑州",
        "month": "一月|二月|三月|四月|五月|六月|七月|八月|九月|十月|十一月|十二月",
        "day": "周一|周二|周三|周四|周五|周六",
        "group": "读者|访客|志愿者|居民|组织者|新成员|网友|观察人士|合作伙伴|老朋友|参与者|年轻人",
        "quality": "实用|意外|平稳|清楚|复杂|乐观|熟悉|困难|可靠|受欢迎|少见|简单",
        "matter": "经费预算|时间安排|后续工作|具体表述|总体方案|初步设想|反馈意见|办理进度|页面调整|最终结果|原有做法",
        "filler": """
            {month}以来，不少来自{place}的{group}留言询问{matter}的有关情况。
            本页内容已于{month}的一个{day}核对，并参考了{group}的{n}条建议。
            多数{group}觉得{matter}比较{quality}，不过{place}也有人持不同看法。
            等{group}用{n}天时间了解{matter}之后，{month}还会有更多消息。
            到了{month}，{matter}是否依然这样{quality}，现在下结论还为时过早。
            有关{matter}的问题一般在{day}统一答复，{month}可能需要等待{n}天。
            和去年{month}在{place}一样，{group}对{matter}的意见并不一致。
            目前已有{n}位{group}索取了关于{matter}的材料，编号为{code}。
            在{place}，很少有{group}事先想到{matter}会如此{quality}。
            一份关于{matter}的简要说明已在{day}发给了{n}位{group}。
            部分细节在{month}之前仍可能变动，请各位{group}留意{matter}。
            感谢{place}的{group}，他们的想法让{matter}变得更加{quality}。""",
        "vague": "详情|更多|查看|点击进入|阅读全文|继续浏览",
        "home": "首页",
        "next": "下一页",
        "related": "相关阅读|延伸阅读|猜你喜欢",
        "latest": "最新内容|最近更新|推荐",
        "partners": "友情链接|站外推荐|合作网站",
        "service": "关于我们|联系方式|隐私声明|使用条款",
        "site": "在线|资讯|观察|之窗|快报|视点",
    },
}
