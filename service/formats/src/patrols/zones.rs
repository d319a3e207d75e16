//! EverQuest's zone ids. EQEmu names a zone's mesh after its short name.

use std::collections::BTreeMap;
use std::sync::LazyLock;

/// Short names with consecutive ids. A number gives the id of the name after it.
const ZONES: &str = "
    1 qeynos qeynos2 qrg qeytoqrg highpass highkeep 8 freportn freportw freporte runnyeye qey2hh1 northkarana
    southkarana eastkarana beholder blackburrow paw rivervale 20 kithicor commons ecommons erudnint erudnext nektulos
    cshome lavastorm nektropos halas 30 everfrost soldunga soldungb misty nro sro befallen oasis tox hole 40 neriaka
    neriakb neriakc neriakd najena qcat innothule feerrott cazicthule oggok 50 rathemtn lakerathe grobb aviak gfaydark
    akanon steamfont lfaydark crushbone mistmoore 60 kaladima felwithea felwitheb unrest kedge guktop gukbottom
    kaladimb butcher oot 70 cauldron airplane fearplane permafrost kerraridge paineel hateplane arena fieldofbone
    warslikswood 80 soltemple droga cabwest swampofnohope firiona lakeofillomen dreadlands burningwood kaesora sebilis
    90 citymist skyfire frontiermtns overthere emeraldjungle trakanon timorous kurn erudsxing 100 stonebrunt warrens
    karnor chardok dalnir charasis cabeast nurga veeshan veksar 110 iceclad frozenshadow velketor kael skyshrine
    thurgadina eastwastes cobaltscar greatdivide wakening 120 westwastes crystal 123 necropolis templeveeshan sirens
    mischiefplane growthplane sleeper thurgadinb erudsxing2
    150 shadowhaven bazaar nexus echo acrylia sharvahl paludal fungusgrove vexthal sseru 160 katta netherbian
    ssratemple griegsend thedeep shadeweaver hollowshade grimling mseru letalis 170 twilight thegrey tenebrous maiden
    dawnshroud scarlet umbral 179 akheva arena2 jaggedpine nedaria tutorial load load2 hateplaneb shadowrest tutoriala
    tutorialb clz
    200 codecay pojustice poknowledge potranquility ponightmare podisease poinnovation potorment povalor bothunder
    210 postorms hohonora solrotower powar potactics poair powater pofire poeartha potimea 220 hohonorb nightmareb
    poearthb potimeb gunthak dulak torgiran nadox hatesfury
    229 guka ruja taka mira mmca gukb rujb takb mirb mmcb gukc rujc takc mirc mmcc gukd rujd takd mird mmcd guke ruje
    take mire mmce gukf rujf takf mirf mmcf gukg rujg takg mirg mmcg gukh rujh takh mirh mmch 269 ruji taki miri mmci
    rujj takj mirj mmcj chardokb soldungc
    279 abysmal natimbi qinimi riwwi barindu ferubi snpool snlair snplant sncrematory tipt 290 vxed yxtta uqua kodtaz
    ikkinz qvic inktuta txevu tacvi qvicb 300 wallofslaughter bloodfields draniksscar causeway chambersa chambersb
    chambersc chambersd chamberse chambersf 316 provinggrounds anguish dranikhollowsa dranikhollowsb dranikhollowsc
    328 dranikcatacombsa dranikcatacombsb dranikcatacombsc draniksewersa draniksewersb draniksewersc riftseekers
    harbingers dranik 337 broodlands stillmoona stillmoonb thundercrest delvea delveb thenest guildlobby guildhall
    barter 347 illsalin illsalina illsalinb illsalinc dreadspire 354 drachnidhive drachnidhivea drachnidhiveb
    drachnidhivec westkorlach westkorlacha westkorlachb westkorlachc eastkorlach eastkorlacha shadowspine corathus
    corathusa corathusb nektulosa 369 arcstone relic skylance devastation devastationa rage ragea takishruins
    takishruinsa elddar elddara theater theatera 382 freeporteast freeportwest freeportsewers freeportacademy
    freeporttemple freeportmilitia freeportarena freeportcityhall freeporttheater freeporthall northro southro
    394 crescent moors stonehive mesa roost steppes icefall valdeholm frostcrypt sunderock vergalid direwind ashengate
    407 highpasshold commonlands oceanoftears kithforest befallenb highpasskeep innothuleb toxxulia mistythicket
    416 kattacastrum thalassius atiiki zhisza silyssar solteris barren buriedsea jardelshook monkeyrock suncrest
    deadbone blacksail maidensgrave redfeather shipmvp shipmvu shippvu shipuvu shipmvm 436 mechanotus mansion
    steamfactory shipworkshop gyrospireb gyrospirez dragonscale lopingplains hillsofshade bloodmoon crystallos
    guardian steamfontmts cryptofshade 451 dragonscaleb oldfieldofbone oldkaesoraa oldkaesorab oldkurn oldkithicor
    oldcommons oldhighpass thevoida thevoidb thevoidc thevoidd thevoide thevoidf thevoidg 466 oceangreenhills
    oceangreenvillage oldblackburrow bertoxtemple discord discordtower oldbloodfield precipiceofwar olddranik
    toskirakk korascian rathechamber 480 brellsrest fungalforest underquarry coolingchamber shiningcity arthicrex
    foundation lichencreep pellucid stonesnake brellstemple convorteum brellsarena weddingchapel weddingchapeldark
    dragoncrypt";

pub(crate) fn short_name(id: i64) -> Option<&'static str> {
    static NAMES: LazyLock<BTreeMap<i64, &str>> = LazyLock::new(|| {
        let mut names = BTreeMap::new();
        let mut id = 0;
        for word in ZONES.split_whitespace() {
            id = word.parse().unwrap_or_else(|_| {
                names.insert(id, word);
                id + 1
            });
        }
        names
    });
    NAMES.get(&id).copied()
}
