"""Kinds of page. All draw on the same themes, so a theme alone never gives the kind away."""

THEMES = {
    "campus": {
        "en": {
            "theme": """hydrology|algebra|medieval history|genetics|public health|linguistics|optics|ethics|robotics
                contract law|statistics|urban design|ecology|accounting|poetry|databases|geology|psychology
                organic chemistry|trade policy|film|acoustics|archaeology|logic""",
            "angle": "applied|modern|comparative|computational|experimental|global|practical|theoretical",
            "division": "Sciences|Humanities|Engineering|Society|Health|Arts|Business|Environment",
            "site": "University|College|Institute|Polytechnic",
        },
        "zh": {
            "theme": """水文学|代数|古代史|遗传学|公共卫生|语言学|光学|伦理学|机器人|合同法|统计学|城市设计|生态学
                会计学|诗歌|数据库|地质学|心理学|有机化学|贸易政策|电影|声学|考古学|逻辑学""",
            "angle": "应用|现代|比较|计算|实验|国际|实用|理论",
            "division": "理学部|人文学部|工学部|社科学部|医学部|艺术学部|经管学部|环境学部",
            "site": "大学|学院|理工学院|联合大学",
        },
    },
    "living": {
        "en": {
            "theme": """lentils|apples|mushrooms|barley|plums|leeks|trout|walnuts|pumpkin|spinach|chicken|rice|pears
                aubergines|chickpeas|cabbage|lamb|carrots|noodles|peppers|tofu|potatoes|beans|prawns""",
            "angle": "country|autumn|golden|northern|summer|classic|coastal|winter",
            "division": "Spring|Summer|Autumn|Winter|Everyday|Holidays|Town|Country",
            "site": "Magazine|Life|Cooperative|Almanac",
        },
        "zh": {
            "theme": """扁豆|苹果|香菇|小米|山药|韭菜|鲈鱼|核桃|南瓜|菠菜|土鸡|糯米|莲藕|茄子|黄豆|白菜|羊肉
                胡萝卜|面条|青椒|豆腐|土豆|冬笋|河虾""",
            "angle": "农家|秋日|金黄|北方|夏日|经典|江南|冬日",
            "division": "春季|夏季|秋季|冬季|日常|节日|城市|乡村",
            "site": "生活网|杂志|社区|人家",
        },
    },
}

# A "title" names the kind of page or hints at it.
# Profiles are titled by post, which spares us making up people.
KINDS = {
    "courses": {
        "en": {
            "title": """Introduction to {angle} {theme}|{code}: {angle} {theme}|Advanced course in {theme}
                Foundations of {theme} ({code})|{angle} {theme} module|Seminar in {theme} and {theme}""",
            "sentence": """
                This course introduces {angle} {theme} and its connections with {theme}.
                Prerequisites: {code} or an equivalent module in {theme}.
                The module carries {n} credits and runs in the semester beginning in {month}.
                Lectures are held every {day} in room {code}, with tutorials on {day}.
                Assessment consists of coursework worth {n} percent and a final exam in {month}.
                On completion, students will be able to apply {angle} methods to {theme}.
                The syllabus moves from the basics of {theme} to {angle} {theme}.
                Required reading includes {n} textbook chapters on {theme}.
                Enrolment is limited to {n} students and closes in {month}.
                Weekly assignments on {theme} are due to the instructor by {day}.
                It may be taken as an elective within the degree in {angle} {theme}.""",
        },
        "zh": {
            "title": "{angle}{theme}导论|{code} {angle}{theme}|{theme}进阶课程|{theme}基础（{code}）|{theme}教学大纲",
            "sentence": """
                本课程介绍{angle}{theme}的基本内容及其与{theme}的联系。
                先修要求：已修读{code}或同等程度的{theme}课程。
                总计{n}学时，在{month}开始的学期开设，考核合格可获得学分。
                每{day}在{code}教室授课，习题课安排在{day}。
                平时作业占总成绩的{n}%，期末考试在{month}举行。
                学完之后，学生应能运用{angle}方法分析{theme}问题。
                教学大纲从{theme}的基本概念讲起，逐步深入到{angle}{theme}。
                指定教材中有{n}节与{theme}相关，要求课前预习。
                选课人数上限为{n}人，{month}截止选课。
                有关{theme}的课后作业须在{day}前交给任课教师。
                {angle}{theme}专业的学生可将其作为选修课。""",
        },
    },
    "staff": {
        "en": {
            "title": """Professor of {angle} {theme}|Lecturer in {angle} {theme}|Research fellow, {theme}
                Staff profile: chair of {theme}|Associate professor, {theme} and {theme}""",
            "sentence": """
                My research interests include {angle} {theme} and {theme}.
                I received my PhD in {theme} in {place} and joined the faculty {n} months later.
                Office hours are on {day} in room {code}, or by email appointment.
                I have published {n} peer-reviewed papers, mostly on {angle} {theme}.
                Before this appointment I was a postdoctoral fellow in {place}, working on {theme}.
                I supervise doctoral students in {theme} and welcome enquiries from {month}.
                I serve on the editorial board of a journal of {angle} {theme}.
                My teaching covers {theme} and {angle} {theme}.
                A full CV and a list of {n} selected publications are available from office {code}.
                I was a visiting professor in {place} and hold a grant for work on {theme}.
                My honours include an early career award in {angle} {theme}.""",
        },
        "zh": {
            "title": "{angle}{theme}教授|{angle}{theme}讲师|{theme}研究员简介|教师主页：{theme}|{theme}方向博士生导师",
            "sentence": """
                本人的研究方向包括{angle}{theme}和{theme}。
                在{place}获得{theme}博士学位，{n}个月后入职任教。
                办公室位于{code}，{day}接待来访，也可通过邮件预约。
                已发表学术论文{n}篇，主要涉及{angle}{theme}。
                曾在{place}从事{theme}方面的博士后研究。
                招收{theme}方向的硕士和博士研究生，欢迎在{month}前联系。
                兼任{angle}{theme}领域期刊编委和学会理事。
                主讲{theme}以及{angle}{theme}。
                个人简历中列有{n}项代表性成果，其中多项与{theme}有关。
                曾任{place}访问教授，现主持{theme}基金项目。
                因在{angle}{theme}方面的工作获得青年教师奖。""",
        },
    },
    "recipes": {
        "en": {
            "title": """Baked {theme} with {theme}|{angle} {theme} recipe|How to cook {theme} with {theme}
                {angle} stew of {theme}|Roast {theme} in {n} minutes""",
            "sentence": """
                Ingredients: {n} grams of {theme}, a handful of {theme}, oil, salt and pepper.
                Heat the oil in a wide pan and fry the {theme} for {n} minutes.
                Rinse the {theme}, chop finely and set aside in a bowl with the {theme}.
                Add the stock and simmer for {n} minutes, stirring in the {theme} at the end.
                Preheat the oven and bake the {theme} for {n} minutes until tender.
                Season to taste and serve hot with {angle} {theme}.
                This recipe serves four and takes {n} minutes to prepare, a little longer with {theme}.
                Whisk a tablespoon of vinegar with garlic and pour it over the {theme} and {theme}.
                If you have no {theme}, the dish works just as well with {theme}.
                Leftover {theme} will keep in the fridge; reheat for {n} minutes.
                Melt the butter, add a pinch of sugar and toss the {theme} with the {theme}.""",
        },
        "zh": {
            "title": "{theme}炒{theme}|{angle}{theme}的做法|{theme}炖{theme}|{angle}{theme}食谱|{n}分钟红烧{theme}",
            "sentence": """
                用料：{theme}{n}克，{theme}适量，食用油、盐和生抽少许。
                热锅倒油，放入{theme}，中火翻炒{n}秒。
                将{theme}洗净切块，与{theme}一起装碗备用。
                加入清水，小火炖煮{n}分钟，出锅前放入{theme}。
                水开后把{theme}上锅蒸{n}分钟，直到熟透。
                按口味调味，撒上葱花，配{angle}{theme}趁热食用。
                这份食谱够四人吃，处理{theme}大约需要{n}分钟。
                用一勺香醋和蒜末调成料汁，淋在{theme}和{theme}上。
                家里没有{theme}的话，这道菜换成{theme}也很好吃。
                剩下的{theme}可以冷藏，吃之前加热{n}分钟。
                加料酒、姜片和白糖，把{theme}腌制{n}分钟。""",
        },
    },
    "news": {
        "en": {
            "title": """New funding for {theme}|{place} report looks at {theme}|{month} update on {angle} {theme}
                Award for {angle} {theme} project""",
            "sentence": """
                A partnership with {place} on {angle} {theme} was announced on {day}.
                A spokesperson called the interest in {theme} {quality}.
                The project has won funding for a further {n} months of work on {theme}.
                Figures released in {month} show demand for {theme} up by {n} percent.
                A delegation from {place} came on {day} to hear about {theme}.
                The press office will issue a statement on {theme} in {month}.
                Staff and students from {place} welcomed the news about {angle} {theme}.""",
        },
        "zh": {
            "title": "{theme}项目获得资助|{place}发布{theme}报告|{month}{angle}{theme}简讯|{angle}{theme}项目获奖",
            "sentence": """
                {day}，与{place}在{angle}{theme}方面的合作正式宣布。
                有关负责人表示，各界对{theme}的关注比较{quality}。
                该项目获得资助，将继续开展{n}个月的{theme}相关工作。
                {month}公布的数字显示，{theme}的需求增长了{n}%。
                {place}代表团于{day}来访，听取了{theme}情况介绍。
                记者获悉，关于{theme}的通报将在{month}发布。
                来自{place}的教师和学生对{angle}{theme}的消息表示欢迎。""",
        },
    },
    "events": {
        "en": {
            "title": "An evening on {angle} {theme}|{place} {theme} fair|Public talk: {theme}|{month} {theme} workshop",
            "sentence": """
                Join us on {day} in hall {code} for a talk about {angle} {theme}.
                Tickets are free, but only {n} seats remain for the {month} date.
                Doors open {n} minutes early, and refreshments follow in room {code}.
                A guest speaker from {place} will take questions on {theme}.
                Please register by {day} if you plan to attend the {theme} demonstration.
                The venue is a {n} minute walk from {place} station.
                The programme closes with a panel on {theme} and {theme}.""",
        },
        "zh": {
            "title": "{angle}{theme}之夜|{place}{theme}博览会|公开讲座：{theme}|{month}{theme}体验活动",
            "sentence": """
                欢迎{day}到{code}报告厅参加{angle}{theme}分享会。
                活动免费，{month}场次仅剩{n}个名额。
                请提前{n}分钟签到入场，{code}室备有茶点。
                来自{place}的嘉宾将现场回答{theme}方面的提问。
                有意观看{theme}演示的朋友请在{day}前报名。
                会场距{place}车站步行约{n}分钟。
                最后一个环节是关于{theme}与{theme}的圆桌讨论。""",
        },
    },
    "galleries": {
        "en": {
            "title": "{place} in pictures|Photos: {angle} {theme}|{month} album {code}",
            "sentence": """
                This album holds {n} photographs taken in {place} in {month}.
                Pictured: a display of {angle} {theme} on {day} morning.
                High resolution copies can be ordered under number {code}.
                The view across {place} was captured {n} minutes before sunset.
                Images of {theme} were sent in by {group}.
                Please credit the {place} picture archive when reusing image {code}.""",
        },
        "zh": {
            "title": "镜头里的{place}|组图：{angle}{theme}|{month}相册{code}",
            "sentence": """
                本相册收录{month}摄于{place}的照片{n}张。
                图为{day}上午的{angle}{theme}展示现场。
                如需高清原图，请注明编号{code}。
                这张{place}全景拍摄于日落前{n}分钟。
                有关{theme}的图片由{group}提供。
                转载图片{code}时请注明来自{place}影像库。""",
        },
    },
    "policies": {
        "en": {
            "title": "Policy {code}: data retention|Rules for {group}|Complaints procedure {code}|{place} site safety",
            "sentence": """
                This policy applies to all {group} and takes effect in {month}.
                Records must be retained for {n} months under clause {code}.
                Appeals shall be made in writing to the {place} office within {n} days.
                The committee reviews compliance with section {n} every {month}.
                Personal data about {group} is not disclosed except under rule {code}.
                Any breach involving {theme} must be reported within {n} hours.""",
        },
        "zh": {
            "title": "档案管理办法{code}|{group}行为守则|投诉处理规定{code}|{place}场地安全须知",
            "sentence": """
                本办法适用于全体{group}，自{month}起施行。
                依照{code}号文件，相关记录应保存{n}个月。
                如有异议，应在{n}日内向{place}办事处书面提出。
                委员会每年{month}检查第{n}条的执行情况。
                除{code}号规定另有要求外，不得披露{group}的个人信息。
                涉及{theme}的违规行为须在{n}小时内上报。""",
        },
    },
    "forums": {
        "en": {
            "title": "Anyone else into {theme}?|Question about {angle} {theme}|Moving to {place} in {month}, any tips?",
            "sentence": """
                Posted on {day}: has anyone here tried {angle} {theme}?
                Reply {n}: I had the same problem with {theme} back in {month}.
                Thanks, that helps, though I still prefer {theme} to {theme}.
                A moderator moved this thread from the {place} board on {day}.
                Sorry to bump this after {n} days, but is there any word on {theme}?
                Log in to reply or to follow the other {n} posts about {theme}.""",
        },
        "zh": {
            "title": "有人也喜欢{theme}吗|请教一个{angle}{theme}的问题|{month}搬去{place}，求建议",
            "sentence": """
                楼主发表于{day}：有没有人试过{angle}{theme}？
                {n}楼回复：我{month}也遇到过{theme}的问题。
                多谢指点，不过比起{theme}我还是更喜欢{theme}。
                版主已于{day}将本帖从{place}版移到这里。
                过了{n}天再顶一下，{theme}有下文了吗？
                登录后可以回帖，或查看另外{n}条关于{theme}的讨论。""",
        },
    },
    "about": {
        "en": {
            "title": "Our years in {place}|Finding building {code}|Working with {group}|The {place} office",
            "sentence": """
                We began in {place} with {n} members and one rented room.
                Our mission is to serve {group} in {place} and beyond.
                Reception in building {code} is open until noon on {day}.
                Donations from {group} support our work on {theme}.
                There are {n} parking spaces at the {place} entrance.
                The board meets each {month} to approve {matter}.""",
        },
        "zh": {
            "title": "我们在{place}的历程|{code}楼交通指引|与{group}同行|{place}办事处",
            "sentence": """
                我们创立于{place}，最初只有{n}名成员。
                我们的宗旨是服务{place}及周边的{group}。
                {code}楼接待处{day}上午对外开放。
                {group}的捐赠支持着我们在{theme}方面的工作。
                {place}园区入口处设有{n}个停车位。
                理事会每年{month}开会审议{matter}。""",
        },
    },
}
