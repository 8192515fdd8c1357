"""Subjects of the topical web. They share sentence patterns, so only vocabulary tells them apart."""

WANTED = "batteries"
NEAR = "cars"

ARTICLE = {
    "en": {
        "title": """What {thing} means for {measure}|{actor} in {place} turn to {thing}|{n} questions about {thing}
            Why {activity} matters in {place}|A closer look at {thing} and {measure}|{activity}: lessons from {place}
            Can {thing} improve {measure}?|{month} notes on {activity}""",
        "sentence": """
            {actor} in {place} say that {thing} has changed the way they think about {measure}.
            After {n} weeks of {activity}, the difference in {measure} was judged to be {quality}.
            The choice between {thing} and {thing} usually comes down to {measure}.
            A report published in {month} links {activity} with a {n} percent change in {measure}.
            For many {actor}, {activity} remains the most {quality} part of dealing with {thing}.
            Interest in {thing} has grown since {month}, when {actor} began comparing {measure}.
            Critics argue that {measure} says little about {thing} unless {activity} is taken into account.
            One team in {place} spent {n} days on {activity} before turning to {thing}.
            Without careful {activity}, even {thing} can disappoint {actor} who care about {measure}.
            Figures from {place} suggest that {measure} depends more on {thing} than on {activity}.
            {actor} expect {thing} to attract far more attention over the next {n} months.
            At a meeting on {day}, {actor} described their {quality} experience with {activity}.
            Little was known about {thing} until {actor} in {place} started to record {measure}.
            The usual advice is to begin with {activity} and only then worry about {thing} or {measure}.
            In a survey of {n} {actor}, most ranked {measure} well ahead of {measure}.
            What makes {thing} so {quality} is its effect on {measure} during {activity}.
            Money set aside for {activity} in {place} will now go towards {thing} instead.
            Older guides for {actor} hardly mention {thing}, and they treat {activity} as an afterthought.""",
    },
    "zh": {
        "title": """{thing}如何影响{measure}|{place}{actor}关注{thing}|关于{thing}的{n}个问题|{activity}的{place}经验
            细看{thing}与{measure}|{thing}能否改善{measure}|{month}{activity}观察|从{activity}谈到{thing}""",
        "sentence": """
            {place}的{actor}表示，{thing}改变了他们对{measure}的看法。
            经过{n}周的{activity}，{measure}方面的变化被认为相当{quality}。
            在{thing}和{thing}之间如何取舍，往往要看{measure}的表现。
            {month}发布的一份报告指出，{activity}使{measure}变化了约{n}%。
            对许多{actor}来说，{activity}仍是与{thing}有关的最{quality}的环节。
            自从{actor}在{month}开始比较{measure}，{thing}受到的关注明显增多。
            也有观点认为，如果不考虑{activity}，单凭{measure}很难评价{thing}。
            {place}的一个团队先用{n}天完成{activity}，随后才把精力转向{thing}。
            缺少细致的{activity}，即使是{thing}也会让看重{measure}的{actor}失望。
            来自{place}的数据显示，{measure}更多取决于{thing}，而不是{activity}。
            {actor}预计，未来{n}个月里围绕{thing}的讨论还会持续升温。
            在{day}的交流会上，{actor}介绍了{activity}过程中比较{quality}的经历。
            直到{place}的{actor}开始记录{measure}，人们才对{thing}有了更多了解。
            通常的建议是先做好{activity}，再去考虑{thing}以及{measure}的问题。
            在接受调查的{n}位{actor}中，多数人把{measure}排在{measure}之前。
            {thing}之所以显得{quality}，是因为它在{activity}时会影响{measure}。
            {place}原本用于{activity}的资金，今后将更多地投向{thing}。
            早年写给{actor}的资料很少提到{thing}，对{activity}也只是一笔带过。""",
    },
}

SUBJECTS = {
    "batteries": {
        "en": {
            "name": "Energy storage|Batteries|Power",
            "thing": """the lithium-ion battery|the solid electrolyte|the graphite anode|the nickel cathode
                grid energy storage|the sodium-ion cell|the flow battery|the battery pack|the separator film
                lithium iron phosphate|the home storage battery|the cooling system|the inverter""",
            "measure": """energy density|cycle life|cell voltage|storage capacity|charging speed|safety|cost
                round-trip efficiency|battery degradation|internal resistance""",
            "activity": """fast charging|battery recycling|electrode coating|peak shaving|cell balancing
                deep discharge|thermal runaway testing|lithium refining|mass production""",
            "actor": "battery makers|electrochemists|grid operators|storage developers|engineers|suppliers",
        },
        "zh": {
            "name": "储能|电池|能源",
            "thing": """锂离子电池|固态电解质|石墨负极|三元正极材料|电网储能|钠离子电池|液流电池|电池包|隔膜
                磷酸铁锂|户用储能电池|冷却系统|储能变流器""",
            "measure": "能量密度|循环寿命|电芯电压|储能容量|充电速度|安全性|成本|充放电效率|电池衰减|内阻",
            "activity": "快速充电|电池回收|极片涂布|削峰填谷|电芯均衡|深度放电|热失控测试|碳酸锂提纯|规模量产",
            "actor": "电池厂商|电化学专家|电网调度员|储能开发商|工程师|供应商",
        },
    },
    "cars": {
        "en": {
            "name": "Cars|Motoring|Transport",
            "thing": """the electric car|the hybrid saloon|the petrol engine|the automatic gearbox|the suspension
                the family SUV|the steering rack|the brake disc|the electric motor|the cooling system
                the charging port|the starter battery""",
            "measure": """fuel economy|driving range|cabin noise|resale value|acceleration|safety|cost|torque
                charging speed|ride comfort""",
            "activity": """crash testing|motorway driving|wheel alignment|vehicle assembly|road testing|parking
                engine servicing|mass production""",
            "actor": "car makers|drivers|dealers|mechanics|engineers|suppliers",
        },
        "zh": {
            "name": "汽车|车市|出行",
            "thing": "电动汽车|混动轿车|汽油发动机|自动变速箱|底盘悬架|家用越野车|转向系统|刹车盘|电机|冷却系统|蓄电池",
            "measure": "油耗|续航里程|车内噪声|保值率|加速性能|安全性|成本|扭矩|充电速度|乘坐舒适度",
            "activity": "碰撞测试|高速驾驶|四轮定位|整车装配|道路试驾|自动泊车|发动机保养|规模量产",
            "actor": "车企|车主|经销商|汽修技师|工程师|供应商",
        },
    },
    "football": {
        "en": {
            "name": "Football|Sport",
            "thing": """the back four|the offside trap|the league title|the youth academy|the cup final|the penalty
                the transfer window|the counter-attack|the new stadium|the midfield|the derby""",
            "measure": "possession|goal difference|match fitness|attendance|passing accuracy|league position|form",
            "activity": "pre-season training|pressing|scouting|man marking|squad rotation|corner practice|video review",
            "actor": "coaches|supporters|referees|goalkeepers|strikers|club owners",
        },
        "zh": {
            "name": "足球|体育",
            "thing": "四后卫阵型|越位战术|联赛冠军|青训营|杯赛决赛|点球|转会窗口|防守反击|新球场|中场组合|同城德比",
            "measure": "控球率|净胜球|比赛体能|上座率|传球成功率|联赛排名|竞技状态",
            "activity": "赛季前集训|高位逼抢|球员选拔|盯人防守|阵容轮换|角球演练|录像分析",
            "actor": "教练|球迷|裁判|守门员|前锋|俱乐部经理",
        },
    },
    "gardening": {
        "en": {
            "name": "Gardening|Outdoors",
            "thing": """the raised bed|garden compost|the climbing rose|the greenhouse|the apple tree|bark mulch
                the herb border|clay soil|the tomato seedling|the lawn|the tulip bulb""",
            "measure": "soil moisture|root growth|germination|frost hardiness|flowering time|drainage|yield",
            "activity": "pruning|seed sowing|watering|weeding|grafting|repotting|pest control",
            "actor": "gardeners|growers|botanists|allotment holders|florists|landscapers",
        },
        "zh": {
            "name": "园艺|花草",
            "thing": "种植箱|堆肥|藤本月季|温室|苹果树|腐叶土|香草花坛|黏质土壤|番茄幼苗|草坪|郁金香种球",
            "measure": "土壤湿度|根系生长|发芽率|耐寒性|花期|排水性|产量",
            "activity": "修剪枝条|春季播种|浇水施肥|除草|嫁接|换盆|病虫害防治",
            "actor": "园丁|种植户|植物学家|花友|花店店主|园林设计师",
        },
    },
    "finance": {
        "en": {
            "name": "Money|Markets|Business",
            "thing": """the index fund|the government bond|the fixed mortgage|the pension plan|the savings account
                the stock market|the base rate|the credit card|the bank loan|the dividend|life insurance""",
            "measure": "inflation|annual return|liquidity|credit risk|volatility|cash flow|cost|yield",
            "activity": "hedging|tax planning|refinancing|auditing|share trading|portfolio rebalancing|lending",
            "actor": "investors|bankers|savers|economists|fund managers|regulators",
        },
        "zh": {
            "name": "财经|理财|商业",
            "thing": "指数基金|国债|住房贷款|养老金|定期存款|股票市场|基准利率|信用卡|银行信贷|现金分红|人寿保险",
            "measure": "通胀水平|年化收益|流动性|信用风险|波动率|现金流|成本|估值",
            "activity": "风险对冲|税务筹划|再融资|财务审计|股票交易|资产配置|贷款审批",
            "actor": "投资者|银行经理|储户|经济学家|基金经理|监管人员",
        },
    },
    "music": {
        "en": {
            "name": "Music|Culture",
            "thing": """the string quartet|the debut album|the grand piano|the jazz trio|the folk ballad|the chorus
                the concert hall|the bass guitar|the symphony|the vinyl record|the opera""",
            "measure": "tempo|intonation|vocal range|harmony|ticket sales|acoustics|rhythm",
            "activity": "rehearsal|songwriting|touring|studio recording|improvisation|sight-reading|mixing",
            "actor": "singers|composers|conductors|listeners|drummers|producers",
        },
        "zh": {
            "name": "音乐|文化",
            "thing": "弦乐四重奏|首张专辑|三角钢琴|爵士乐队|民谣|合唱|音乐厅|低音吉他|交响曲|黑胶唱片|歌剧",
            "measure": "演奏速度|音准|音域|和声|票房|声场效果|节奏感",
            "activity": "排练|词曲创作|巡回演出|录音|即兴演奏|视唱练耳|后期混音",
            "actor": "歌手|作曲家|指挥|乐迷|鼓手|制作人",
        },
    },
}
