package data

import (
	"github.com/gengap/gengap/data/internal/cifar"
	"github.com/gengap/gengap/data/internal/download"
)

const kerasMirror = "https://storage.googleapis.com/tensorflow/tf-keras-datasets/"

var cifarMirrors = []string{"https://www.cs.toronto.edu/~kriz/", "https://cave.cs.toronto.edu/kriz/"}

var namedSets = []namedSet{
	likeMNIST(namedSet{
		name:   "mnist",
		credit: "MNIST is by Yann LeCun, Corinna Cortes and Christopher Burges, from NIST data.",
		copies: []string{"MNIST/raw"},
	}, []string{
		"https://storage.googleapis.com/cvdf-datasets/mnist/",
		"https://ossci-datasets.s3.amazonaws.com/mnist/",
	}, [4]string{
		"440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
		"3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
		"8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
		"f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
	}),
	likeMNIST(namedSet{
		name:       "fashion-mnist",
		credit:     "Fashion-MNIST is by Han Xiao, Kashif Rasul and Roland Vollgraf, of Zalando Research.",
		classNames: []string{"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"},
		copies:     []string{"FashionMNIST/raw"},
	}, []string{
		kerasMirror,
		"http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
	}, [4]string{
		"3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
		"a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
		"346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
		"67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
	}),
	likeMNIST(namedSet{
		name:       "kmnist",
		credit:     "KMNIST is by Tarin Clanuwat and others, from the Kuzushiji data of CODH and NIJL.",
		classNames: []string{"o", "ki", "su", "tsu", "na", "ha", "ma", "ya", "re", "wo"},
		copies:     []string{"KMNIST/raw"},
	}, []string{
		"http://codh.rois.ac.jp/kmnist/dataset/kmnist/",
	}, [4]string{
		"51467d22d8cc72929e2a028a0428f2086b092bb31cfb79c69cc0a90ce135fde4",
		"e38f9ebcd0f3ebcdec7fc8eabdcdaef93bb0df8ea12bee65224341c8183d8e17",
		"edd7a857845ad6bb1d0ba43fe7e794d164fe2dce499a1694695a792adfac43c5",
		"20bb9a0ef54c7db3efc55a92eef5582c109615df22683c380526788f98e42a1c",
	}),
	likeCIFAR("cifar10", cifar.Ten, "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"),
	likeCIFAR("cifar100", cifar.Hundred, "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec"),
	{
		name:   "california",
		credit: "California Housing is by R. Kelley Pace and Ronald Barry, from the 1990 US census.",
		rows:   20640,
		shape:  []int{8},
		copies: []string{"california/" + californiaFile},
		home:   "california/cal_housing.tgz",
		files: []download.File{{
			Path:   "california/cal_housing.tgz",
			SHA256: "aaa5c9a6afe2225cc2aed2723682ae403280c4a3695a2ddda4ffb5d8215ea681",
			URLs:   []string{"https://ndownloader.figshare.com/files/5976036"},
		}},
		spare: download.File{
			Path:   "california/california_housing.npz",
			SHA256: "1a2e3a52e0398de6463aebe6f4a8da34fb21fbb6b934cf88c3425e766f2a1a6f",
			URLs:   []string{kerasMirror + "california_housing.npz"},
		},
	},
}

// idxNames are MNIST's training images and labels, then its test images and labels.
var idxNames = [4]string{"train-images-idx3-ubyte", "train-labels-idx1-ubyte", "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"}

// likeMNIST completes a set of four IDX files, with sums in the order of idxNames.
func likeMNIST(set namedSet, mirrors []string, sums [4]string) namedSet {
	set.rows = 70000
	set.shape = []int{1, 28, 28}
	set.classes = 10
	set.home = set.name
	for i, name := range idxNames {
		name += ".gz"
		set.files = append(set.files, download.File{Path: set.home + "/" + name, SHA256: sums[i], URLs: addresses(mirrors, name)})
	}
	return set
}

func likeCIFAR(name string, kind cifar.Kind, sum string) namedSet {
	return namedSet{
		name:    name,
		credit:  kind.Title + " is by Alex Krizhevsky, Vinod Nair and Geoffrey Hinton.",
		rows:    60000,
		shape:   cifar.Shape,
		classes: kind.Classes,
		copies:  []string{kind.Folder},
		home:    kind.Archive,
		files:   []download.File{{Path: kind.Archive, SHA256: sum, URLs: addresses(cifarMirrors, kind.Archive)}},
	}
}

func addresses(mirrors []string, name string) []string {
	var urls []string
	for _, mirror := range mirrors {
		urls = append(urls, mirror+name)
	}
	return urls
}
